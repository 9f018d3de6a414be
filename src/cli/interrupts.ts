/** npm passes a Ctrl-C on to a command that got it from the terminal too, so under npm one press can come twice. */
const ECHO_MS = /\bcrawlpipe\b/.test(process.env.npm_lifecycle_script ?? '') ? 300 : 0;

/** Calls `first` on the first Ctrl-C or SIGTERM, and `again` on each later one. */
export function onInterrupt(first: () => void, again: () => void): void {
  let firstAt: number | undefined;
  const listener = (): void => {
    if (firstAt === undefined) {
      firstAt = performance.now();
      first();
    } else if (performance.now() - firstAt >= ECHO_MS) again();
  };
  process.on('SIGINT', listener).on('SIGTERM', listener);
}
