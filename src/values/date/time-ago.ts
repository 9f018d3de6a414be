import { allMatches } from '../characters.js';
import type { FoundDate } from './calendar-day.js';
import { DAY_MS, firstInstantAt, HOUR_MS, MINUTE_MS, type Zone } from './time-zone.js';

/** Months differ in length, so they are counted apart. */
const UNITS: readonly { names: string; ms?: number; months?: number }[] = [
  { names: 'years?|yrs?|y|年', months: 12 },
  { names: 'months?|mos?|月', months: 1 },
  { names: 'weeks?|wks?|w|周', ms: 7 * DAY_MS },
  { names: 'days?|d|天|日', ms: DAY_MS },
  { names: 'hours?|hrs?|h|小时|钟头|钟頭|时间', ms: HOUR_MS },
  { names: '刻钟', ms: 15 * MINUTE_MS },
  { names: 'minutes?|mins?|m|分钟|分', ms: MINUTE_MS },
  { names: 'seconds?|secs?|s|秒钟|秒', ms: 1000 },
];
const COUNTS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ');

const COUNT = String.raw`\d{1,6}(?:\.\d+)?(?: ?个半)?|半|\b(?:half an?|an?|${COUNTS.join('|')})(?= )`;
const UNIT = UNITS.map(({ names }) => `(${names})`).join('|');
const AMOUNT = String.raw`(${COUNT}) ?个?(?:${UNIT})(?![a-z])(?:(?<=[a-z])\.(?= ago|$))?(半)?`;
const AMOUNTS = String.raw`(?:${AMOUNT}(?:,? and |, | |零|又)?){1,6}`;
const EACH_AMOUNT = new RegExp(AMOUNT, 'gi');
const SPAN = new RegExp(
  String.raw`(?<![\d.,])${AMOUNTS}(?:(?<past>ago\b|[以之]?前)|from now\b|later\b|[以之]?后)|^in ${AMOUNTS}$`,
  'gi',
);
/** What makes an amount a range or only the end of a longer one: 2-3 days ago, twenty one days ago, 1/2 hour ago. */
const VAGUE =
  /(?:\d ?(?:[-~/到至]|to|or)|(?<![:\d]|: )\d{1,3}(?= $)|ty-?|(?:hundred|thousand|dozen|decades?|centur\w+),?(?: and)?|\b(?:quarters? of|or)|[几幾数數两二三四五六七八九十]) ?$/i;
const MORE = new RegExp(String.raw`^,? (?:and )?${AMOUNT}(?! read)`, 'i');
const NOW =
  /^now$|^现在$|\b(?:just now|right now|(?:a few |few |a )?(?:moments?|seconds) ago)\b|(?:刚刚|刚才|片刻之?前|[几幾]秒钟?前)(?:$|\P{L}|更新|[发發])/iu;

/** Finds `3 hours ago`, `1天前`, `in 2 days` or `刚刚`. */
export function findTimeAgo(text: string, now: number, zone: Zone): FoundDate | undefined {
  const [match, second] = allMatches(SPAN, text);
  if (match === undefined) return NOW.test(text) ? { kind: 'ago', value: now, before: '', after: '' } : undefined;
  const sign = match.groups!.past === undefined ? 1 : -1;
  let [ms, months] = [0, 0];
  for (const [, count, ...groups] of allMatches(EACH_AMOUNT, match[0])) {
    const unit = UNITS[groups.findIndex(Boolean)]!;
    const amount = sign * (countOf(count!.toLowerCase()) + (groups.at(-1) ? 0.5 : 0));
    ms += amount * (unit.ms ?? 0);
    months += amount * (unit.months ?? 0);
  }
  const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
  // 2001年前 is "before 2001".
  const isClear = second === undefined && !VAGUE.test(before) && !MORE.test(after) && Math.abs(months) < 12_000;
  const value = isClear ? addMonths(now, Math.trunc(months), zone) + (months % 1) * 30 * DAY_MS + ms : Number.NaN;
  return { kind: 'ago', value, before, after };
}

function countOf(word: string): number {
  if (/^\d/.test(word)) return Number.parseFloat(word) + (word.endsWith('半') ? 0.5 : 0);
  return /^(?:半|half)/.test(word) ? 0.5 : COUNTS.indexOf(word) + 1 || 1;
}

/** A month before 31 March is the last day of February. */
function addMonths(instant: number, months: number, zone: Zone): number {
  if (months === 0) return instant;
  const wall = new Date(instant + zone(instant));
  const day = wall.getUTCDate();
  wall.setUTCMonth(wall.getUTCMonth() + months);
  if (wall.getUTCDate() !== day) wall.setUTCDate(0);
  return firstInstantAt(wall.getTime(), zone);
}
