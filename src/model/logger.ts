import { hideCredentials } from './errors.js';

/** Where messages go. `console`, pino and winston all fit. */
export interface Logger {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
}

/** The default: warnings on stderr, and nothing else. */
export const stderrLogger: Logger = {
  debug() {},
  info() {},
  warn: (message) => void process.stderr.write(`crawlpipe: ${message}\n`),
};

/**
 * Makes crawled text safe for a terminal or a log: no passwords, no escape sequences, no reordering marks.
 *
 * @example
 * console.error(printable(failure.message));
 */
export function printable(text: string): string {
  return hideCredentials(text).replaceAll(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
