import { lazyLoader } from '../model/lazy.js';
import { type Checks, checkOptions, is } from '../model/options.js';

/** The options of `parseDate()`. */
export interface DateOptions {
  /** What `3 hours ago` and `昨天` count from, such as `page.fetchedAt`. Default: the present. */
  now?: Date | number | undefined;
  /** The zone of a text that names none: `Asia/Shanghai`, `UTC`, `+08:00`. Default: this machine's. */
  timeZone?: string | undefined;
  /** The text's language, as a tag such as `de` or `pt-BR`. English and Chinese are read without it. */
  locale?: string | undefined;
  /** Whether `01/02/2024` is 1 February. Default: as in `locale`; without one, only if the other order is impossible. */
  dayFirst?: boolean | undefined;
  /** One or more `strptime` patterns, such as `%m/%d/%y`. The whole text has to fit one of them. */
  format?: string | readonly string[] | undefined;
}

const CHECKS: Checks<DateOptions> = {
  now: {
    wanted: 'a valid Date',
    accepts: (value) => (value instanceof Date || typeof value === 'number') && Math.abs(Number(value)) < 1e15,
  },
  timeZone: is.string,
  locale: is.string,
  dayFirst: is.boolean,
  format: is.oneOrMany(is.string),
};

const onFirstUse = lazyLoader(import.meta.url);
const dates = onFirstUse<typeof import('./date/read.js')>('./date/read.js');

/**
 * Reads the date in a text, absolute or relative, with or without a label around it. It gives `undefined` for a date
 * that is impossible or ambiguous, or stands beside something that it does not understand and that may change it.
 *
 * @example
 * parseDate('发布时间：昨天 12:30', { now: page.fetchedAt, timeZone: 'Asia/Shanghai' });
 * parseDate('14 de agosto de 2024', { locale: 'es' });
 */
export function parseDate(text: string | null | undefined, options: DateOptions = {}): Date | undefined {
  checkOptions('parseDate()', options, CHECKS);
  const instant = dates().readDate(text, options);
  return Number.isNaN(instant) ? undefined : new Date(instant);
}
