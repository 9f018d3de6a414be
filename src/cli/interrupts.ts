/** npm passes a Ctrl-C on to a command that got it from the terminal too, so under npm one press can come twice. */
const IS_UNDER_NPM = /\bcrawlpipe\b/.test(process.env.npm_lifecycle_script ?? '');
const ECHO_MS = 300;

/** Calls `first` on the first Ctrl-C, SIGTERM or SIGHUP, and `again` on each later one. */
export function onInterrupt(first: () => void, again: () => void): void {
  let firstAt: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // A terminal that closes sends SIGHUP, and so does its shell. systemd may send one right after SIGTERM.
    const echoMs = IS_UNDER_NPM || signal === 'SIGHUP' ? ECHO_MS : 0;
    process.on(signal, () => {
      if (firstAt === undefined) {
        firstAt = performance.now();
        first();
      } else if (performance.now() - firstAt >= echoMs) again();
    });
  }
}
