import { type FoundDate, WEEKDAY_NAME } from './calendar-day.js';
import { HOUR_MS, MINUTE_MS, type Zone, zoneNamed } from './time-zone.js';

export interface TimeOfDay {
  /** NaN for an impossible time. */
  readonly sinceMidnight: number;
  /** The zone as the text names it, if it does. */
  readonly zone: string | undefined;
  /** Whether no word for morning or evening could change the hour any more. */
  readonly isSettled: boolean;
  /** Whether it stands before its day. */
  readonly isFirst: boolean;
  /** The text around the day and the time together. */
  readonly before: string;
  readonly after: string;
}

/** Hours ahead of UTC. Several places share some abbreviations. */
// oxfmt-ignore
const ABBREVIATIONS: Readonly<Record<string, readonly number[]>> = {
  HST: [-10], AKST: [-9], AKDT: [-8], PST: [-8], PDT: [-7], MST: [-7], MDT: [-6], CDT: [-5], EST: [-5], EDT: [-4],
  WET: [0], WEST: [1], BST: [1], CET: [1], CEST: [2], EET: [2], EEST: [3], MSK: [3], МСК: [3], HKT: [8], SGT: [8], AWST: [8],
  JST: [9], KST: [9], AEST: [10], AEDT: [11], NZST: [12], NZDT: [13], CST: [-6, 8], IST: [1, 2, 5.5], 北京时间: [8],
};
const REGIONS: Readonly<Record<string, string>> = {
  ET: 'America/New_York',
  CT: 'America/Chicago',
  MT: 'America/Denver',
  PT: 'America/Los_Angeles',
};
export const ZONE_ABBREVIATION = ['UTC?', 'GMT', ...Object.keys({ ...ABBREVIATIONS, ...REGIONS })].join('|');

export const PERIOD = '凌晨|清晨|早[上晨]?|晨|上午|午前|中午|下午|午后|傍晚|晚[上间]?|深夜|半夜|夜[里间]?';
const WORD_END = String.raw`(?![a-z\xc0-\u024f])`;
const HALF = String.raw`[ap](?:\. ?)?m${WORD_END}\.?|in the (?:morning|afternoon|evening)`;
const CLOCK = [
  String.raw`(?:(?<period>${PERIOD}) ?|\b(?<halfBefore>${HALF}) ?)?(?<!\d[:.]?)(?<hour>\d\d?)(?:`,
  String.raw`(?::|h(?=\d\d)|\.(?=\d\d ?(?:${HALF})))(?<minute>\d\d?)(?::(?<second>\d\d?)(?:[.,](?<fraction>\d+))?)?(?![\d:])`,
  String.raw`| ?(?:点(?![赞贊讚击擊评評])|时)钟?(?:(?<part>半|[13]刻)|(?: (?=\d\d? ?分))?(?<minutes>\d\d?)(?: ?分(?: ?(?<seconds>\d\d?) ?秒)?)?)?`,
  String.raw`|(?= ?(?:${HALF})))(?: ?(?<halfAfter>${HALF})| ?(?<periodAfter>[上下]午)(?![\u3400-\u9fff]))?`,
].join('');
const OFFSET = String.raw`[+-]\d(?:[\d:]|\.\d)*`;
const ZONE_NAME = String.raw`(?:UTC?|GMT)? ?${OFFSET}|[a-z]+/[a-z_]+(?:[/-][a-z_]+)*|(?:Z(?!\.\w)|${ZONE_ABBREVIATION})${WORD_END}`;
const ZONE = String.raw`(?:,? ?[(\[]?(?<zone>${ZONE_NAME})[)\]]?)?`;
const ZONE_FIRST = String.raw`(?:[(\[]?(?<zoneFirst>(?:UTC|GMT)(?:${OFFSET})?)[)\]]? )?`;
/** What may stand between a day and its time. */
const JOINER = String.raw`(?:[-—\s,.:;|·•@/()_的]|\b(?:at|on|updated|time)\b|[月火水木金土日一二三四五六](?=\)|曜日)|曜日|T(?=\d)|(?:北京)?时间|周\(\d\)|${WEEKDAY_NAME})*`;
const TIME_AFTER = new RegExp(`^${JOINER}${ZONE_FIRST}${CLOCK}${ZONE}`, 'i');
const TIME_BEFORE = new RegExp(`${ZONE_FIRST}${CLOCK}${ZONE}${JOINER}$`, 'i');
const PARTS_OF_AN_HOUR: Readonly<Record<string, number>> = { 半: 30, '1刻': 15, '3刻': 45 };

/** The time that stands next to a day, on either side. */
export function findTime({ before, after }: FoundDate): TimeOfDay | undefined {
  const following = TIME_AFTER.exec(after);
  const match = following ?? TIME_BEFORE.exec(before.slice(-80));
  if (match === null) return undefined;
  const { hour, part = '', fraction = '', ...parts } = match.groups!;
  const minute = Number(parts.minute ?? parts.minutes ?? PARTS_OF_AN_HOUR[part] ?? 0);
  const second = Number(parts.second ?? parts.seconds ?? 0);
  const withinHour = minute * MINUTE_MS + second * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
  const [half, period] = [parts.halfAfter ?? parts.halfBefore, parts.period ?? parts.periodAfter];
  const hours = hourOfDay(Number(hour), half, period);
  // 10:00-12:00 is a span of time. An offset follows seconds, or ISO 8601's T.
  const isSpan =
    /^ ?-\d\d?(?:[:.]\d\d)?(?::\d\d)?$/.test(parts.zone ?? '') &&
    ((!parts.second && !match[0].startsWith('T')) || /:.*:/.test(parts.zone!));
  const isPossible = minute < 60 && second < 60 && (Number(hour) < 24 || (hours === 24 && withinHour === 0));
  return {
    sinceMidnight: isPossible && !isSpan ? hours * HOUR_MS + withinHour : Number.NaN,
    zone: (before + after).includes('北京时间') ? '北京时间' : (parts.zone ?? parts.zoneFirst)?.trim(),
    isSettled: (half ?? period) !== undefined || hours > 12,
    isFirst: following === null,
    before: following === null ? before.slice(0, -match[0].length) : before,
    after: following === null ? after : after.slice(match[0].length).replace(match[0], ' '),
  };
}

function hourOfDay(hour: number, half: string | undefined, period: string | undefined): number {
  if (half !== undefined && /^a|morning/i.test(half)) return hour > 12 ? Number.NaN : hour % 12;
  if (half !== undefined) return hour === 0 ? Number.NaN : hour < 12 ? hour + 12 : hour;
  if (period === undefined) return hour;
  if (period === '中午') return hour < 3 ? hour + 12 : hour;
  if (/下午|午后|傍晚/.test(period)) return hour < 12 ? hour + 12 : hour;
  // An evening runs on past midnight, into the next day.
  if (/[晚夜]/.test(period)) return hour < 5 ? hour + 24 : hour <= 12 ? hour + 12 : hour;
  return hour > 12 ? Number.NaN : hour % 12;
}

/** The zone that a text names, or `usual` if it names none. `undefined` if it cannot be told. */
export function zoneOf(word: string | undefined, usual: Zone, wall: number): Zone | undefined {
  if (word === undefined) return usual;
  if (/^(?:z|utc?|gmt)$|[\d/]/i.test(word)) return zoneNamed(word);
  if (Object.hasOwn(REGIONS, word)) return zoneNamed(REGIONS[word]!);
  const offsets = ABBREVIATIONS[word.toUpperCase()]?.map((hours) => hours * HOUR_MS) ?? [];
  const offset = offsets.length === 1 ? offsets[0] : offsets.find((candidate) => candidate === usual(wall));
  return offset === undefined ? undefined : () => offset;
}
