import { once } from '../../model/lazy.js';
import { COUNTED } from '../counts.js';
import { type FoundDate, MONTH_NAME, ORDINAL, WEEKDAY_NAME } from './calendar-day.js';
import { PERIOD, type TimeOfDay, ZONE_ABBREVIATION } from './time-of-day.js';

// A date is given only if what is left of the text cannot be part of it: its year, its time, its zone, or the other
// end of a range.

const HAN = String.raw`\u3400-\u9fff`;
const pattern = (source: string, flags = 'i'): RegExp => new RegExp(source, flags);

/** A number that says what it counts. */
const LABELLED = pattern(
  [
    String.raw`\d[\d,.]*[万kmw]?\+? ?(?:[次人条條个篇字元楼樓%]|${COUNTED}|min(?:ute)?s?\.?(?: read|$)|[a-z]+ ago\b|分钟)`,
    String.raw`(?:${COUNTED})[量数數]?[ :(]*\d[\d,.]*`,
    String.raw`(?:[#$€£¥]|(?<=[^\d\s]{2}): ?|(?<=[${HAN}]{2})\()(?!(?:19|20)\d\d)\d[\d,.]*`,
    String.raw`周\(\d\)`,
  ].join('|'),
  'gi',
);
/** A time of day, in any spelling. */
const CLOCK = pattern(
  String.raw`(?<![\d:])(?:[01]?\d|2[0-4]) ?(?:[:h] ?[0-5]\d(?!\d)|(?:[ap]\.? ?m|h|uhr|uur|o'clock)\b(?! ago)|[时시]|点(?![赞讚击擊评評]))|\d{3,4} ?(?:hrs|hours|z|utc|gmt|[ap]m)\b|\b(?:midnight|midday|o'clock|half past|quarter (?:past|to))\b|午夜|正午|[〇一二三四五六七八九]:[〇一二三四五]`,
);
/** Another calendar, or a step from the date to the one that is meant. */
const SHIFT_BEFORE = pattern(
  String.raw`(?:[农農阴陰旧舊][历曆]|公元前|[西纪紀]元前|\b(?:(?:day|week|month|year|night|hour)s?|eve|${WEEKDAY_NAME}) (?:before|after|from|prior to|of)(?: the)?)[ :(]*$`,
);
const SHIFT_AFTER = pattern(
  String.raw`^[ ,(]*(?:(?:B\.? ?C|A\.? ?H|B\.? ?E|BCE|ERA\d)\b|的?[前后次翌]\d?[天日周]|的\d+[天日周])`,
  '',
);
/** In the text around a date, with a line end in the date's place. */
const MAY_BE_YEAR = /\d{3}|'\d\d|\d ?[年년]|\d\P{L}*\n|\n\P{L}*\d/u;
const OTHER_YEAR = /\b(?:last|next|previous|following) (?:year|month|week)\b|[前去昨明后来上下]个?[年月周]/i;
const TO = String.raw`(?: ?[-~〜—至到&、+] ?| (?:to|and|or|until|through) )`;
/** The other end of a range leaves out what the two ends share: `14 au 16 May 2024`, `June 1 - 3`, `6月1日至3日`. */
const RANGE_FROM = pattern(
  String.raw`(?:\d[日号일]|${MONTH_NAME}\.? \d\d?${ORDINAL}?|\d${ORDINAL}?\.? ${MONTH_NAME}\.?|\d\d?[./]\d\d?\.?)(?:${TO}|,? [^\d\s|·•:]{1,6} | )(?:${WEEKDAY_NAME},? )?$`,
);
const DAY_BEFORE = pattern(
  String.raw`(?<![\d:.])\d\d?${ORDINAL}?\.?(?:,? [^\d\s|·•:]{1,6} |${TO}|,? |[,/])(?:${WEEKDAY_NAME},? )?$`,
);
const RANGE_TO = pattern(
  String.raw`^(?:${TO}|,? [^\d\s|·•:]{1,6} )(?:\d\d?[月日号월일]|${MONTH_NAME}\.? \d|\d\d?${ORDINAL}?\.? ${MONTH_NAME}\b)`,
);
/** A number up to 31 that follows a day, with a few words between, may be its hour or the end of a range. */
const SMALL_NUMBER =
  /^(?<lead>[^\d\s]*(?: [^\d\s]*){0,4}?)(?:[012]?\d|3[01])(?:\.\d\d)*(?![\d,.]*\d)(?<word> \p{L}{4,})?/u;
const HOUR_WORD = /^ (?:hour|hor[ae]|heure|час|годин|godz|hodin)/i;

const ZONE_WORD = pattern(
  String.raw`\b(?:${ZONE_ABBREVIATION})\b|\b(?:[Ll]ocal|Eastern|Central|Mountain|Pacific|Standard|Daylight) [Tt]ime\b|(?:[当當]地|[美英德法韩韓泰][东東西国國]|[东東西中]部|太平洋|[标標][准準]|夏令|[伦倫]敦|[纽紐]约|[东東]京|巴黎|莫斯科|日本|香港|台北|[欧歐]洲|格林..)时`,
  '',
);
const ZONE_PHRASE = /^\p{Lu}{2,5}(?!\p{L})/u;
const ZONE_PART =
  /time\b|zeit\b|\bhora|\bheure|^(?:east|west|central|mountain|pacific|atlantic|local|beijing|zulu)|时[间区區]?(?![\u3400-\u9fff:])/i;
/** Words that start a byline or the like. */
const KNOWN_WORD =
  /^(?:by|via|von|par|por|door|av|af|oleh|przez|admin|author|source|posted|published|updated|edited|modified|hrs|(?:no|leave a|add a) (?:comments?|reply))(?!\p{L})/iu;
const FIELD_NAME = new RegExp(String.raw`^(?:[\p{L}\p{M}]{2,}:|${COUNTED}|${WEEKDAY_NAME}\W*$)`, 'iu');
const PERIOD_WORD = pattern(String.raw`^ ?(?:${PERIOD}|[ap]\.? ?m\b)`);
const LABEL_BEFORE = /(?:^|[^\p{L}\p{M}. ]|\p{sc=Han}|\b(?:at|on|by|as of|[a-z]+ed|update|time|date))[. ]*$/iu;

/** The last word of each zone's name: `York`, `London`. */
const cities = once(() => new Set(Intl.supportedValuesOf('timeZone').map((zone) => zone.split(/[/_]/).at(-1))));

/** Whether nothing in the rest of the text could change the date. `hasZone` says that a zone's name was taken out. */
export function isClear(found: FoundDate, time: TimeOfDay | undefined, hasZone: boolean): boolean {
  const { before, after } = time ?? found;
  if (time !== undefined && found.kind === 'period') return false;
  if (before === '' && after === '') return true;
  const rest = `${before} | ${after}`;
  if (CLOCK.test(rest) || SHIFT_BEFORE.test(before) || SHIFT_AFTER.test(after)) return false;
  if (found.kind !== 'ago') {
    if (RANGE_FROM.test(before) || RANGE_TO.test(after)) return false;
    const [unreadBefore, unreadAfter] = [before.replaceAll(LABELLED, '|'), after.replaceAll(LABELLED, '|')];
    const startsSmall = time?.isFirst === true || /^\d\d?(?!\d)/.test(found.text!);
    if (startsSmall && DAY_BEFORE.test(unreadBefore)) return false;
    if (time === undefined && mayBeHour(unreadAfter)) return false;
    if (found.kind !== 'full' && !isWhole(found, `${unreadBefore}\n${unreadAfter}`, rest)) return false;
  }
  if (time === undefined) return true;
  if (time.isFirst && !time.isSettled && !LABEL_BEFORE.test(before)) return false;
  if (hasZone || time.zone !== undefined) return time.isSettled || time.isFirst || !PERIOD_WORD.test(after);
  return !ZONE_WORD.test(rest) && (time.isFirst || isLabel(after, time.isSettled, /^\d{4}-/.test(found.text ?? '')));
}

/** A date that leaves something out is whole only if the text has no other number that might be the missing part. */
function isWhole({ kind, text, after }: FoundDate, unread: string, rest: string): boolean {
  if ((kind === 'period' ? /\d/ : MAY_BE_YEAR).test(unread) || OTHER_YEAR.test(rest)) return false;
  if (!/\d/.test(text!)) return !/\bago\b|\d ?个?[年月周天][前后]/.test(rest);
  // `mar.` is Tuesday in several languages, and the word after its number is then the month.
  return !/^mar\b/i.test(text!) || !/^,? \p{L}/u.test(after) || /^,? (?:at|in|by|\p{sc=Han})/u.test(after);
}

function mayBeHour(after: string): boolean {
  const { lead, word } = SMALL_NUMBER.exec(after)?.groups ?? {};
  // A Chinese hour has its own mark.
  if (lead === undefined || /[^\P{sc=Han}至到和及与與]/u.test(lead)) return false;
  // In a field of its own, a number with a long word after it counts something.
  return !/[|·•]/.test(lead) || word === undefined || HOUR_WORD.test(word);
}

/** Whether what follows a time is neither a zone nor, while the hour is open, a word for morning or evening. */
function isLabel(after: string, isSettled: boolean, isIso: boolean): boolean {
  const [, separator = '', phrase = ''] = /^([^\p{L}\d]*)([^|·•]*)/u.exec(after)!;
  if (/^[.:~]\d|^ ?[-~〜—至到] ?\d|^ ?[半分]/.test(after)) return false;
  if (!/^\p{L}/u.test(phrase) || KNOWN_WORD.test(phrase) || FIELD_NAME.test(phrase)) return true;
  const start = phrase.split(' ', 5).join(' ');
  if (ZONE_PHRASE.test(start) || ZONE_PART.test(start)) return false;
  if (/^\p{sc=Han}/u.test(phrase)) return isSettled || !PERIOD_WORD.test(phrase);
  if (start.split(/\P{L}/u, 3).some((word) => cities().has(word))) return false;
  if (/[-—|·•/;]/.test(separator) || (separator.includes(',') && /^[ -~]*$/.test(phrase))) return true;
  // A name, or a word with its number.
  if (/^(?:in [A-Z]|(?:[A-Z][a-z]+(?: |$)){1,2}(?:$|\d))/.test(phrase)) return isSettled || isIso;
  return isSettled && /^(?:[a-z]{5,}$|\p{L}+ \d)/u.test(phrase);
}
