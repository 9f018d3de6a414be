import type { Failure, Listeners } from '../../index.js';
import type { Terminal } from '../terminal.js';
import { oneLine, size } from '../text.js';
import type { Observations } from './observations.js';
import { describeFailure } from './summary.js';

const MAX_WARNINGS = 20;

/**
 * Tells of events as they happen: with `--verbose` all of them, else the first failure of each kind and bad input rows.
 * It must come before the listeners of `seen`, which say what is not the first.
 */
export function eventLog(terminal: Terminal, seen: Observations): Listeners {
  const isVerbose = terminal.shows('debug');
  let warnings = 0;
  function failure(failed: Failure): void {
    const isNews = failed.kind === 'input' || !seen.failures.has(failed.code);
    if (!isVerbose && !(isNews && warnings++ < MAX_WARNINGS)) return;
    const from = failed.referrer === undefined ? '' : ` (linked from ${oneLine(failed.referrer)})`;
    const { kind, code, url } = failed;
    terminal.warn(oneLine(describeFailure(failed)!, 500) + from, { event: 'failure', kind, code, url });
  }
  if (!isVerbose) return { failure };
  return {
    failure,
    response({ status, url, body, elapsedMs }) {
      const fields = { event: 'response', status, url, bytes: body.length, elapsedMs };
      terminal.debug(`${status} ${url} (${size(body.length)}, ${Math.round(elapsedMs)} ms)`, fields);
    },
    drop(drop) {
      terminal.debug(oneLine(`left out (${drop.reason}): ${drop.url ?? 'an item'}`), { event: 'drop', ...drop });
    },
  };
}
