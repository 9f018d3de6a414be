/** Set for a process that `--every` has started. */
export const ROUND_VARIABLE = 'CRAWLPIPE_ROUND_OF_EVERY';

/** Whether this process is one round of `--every`. If so, it dies with its parent, which a job survives. */
export function joinEvery(): boolean {
  if (process.env[ROUND_VARIABLE] === undefined || process.channel === undefined) return false;
  delete process.env[ROUND_VARIABLE];
  process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  process.channel.unref();
  return true;
}

/** Tells the parent why a crawl that had started has ended. */
export function reportRound(reason = 'error'): void {
  process.send?.(reason, () => {});
}
