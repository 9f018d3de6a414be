import { once } from '../../model/lazy.js';
import { plainCharacters } from '../characters.js';
import { keyOf, Lexicon } from '../lexicon.js';
import { remembered } from '../locale.js';
import { instantsAt, zoneNamed } from './time-zone.js';

/** A zone that a text names in its own language, such as `MESZ`. */
export interface NamedZone {
  readonly name: string;
  /** The instant at which a zone had this name and showed `wall`: NaN if there are several. */
  instantAt(wall: number): number | undefined;
}

/** Node 20 has the property, and later versions the method. */
type WithZones = Intl.Locale & { timeZones?: string[]; getTimeZones?(): string[] | undefined };

/** A format takes much memory, so only those of the names that turn up are kept. */
type Names = Lexicon<() => Intl.DateTimeFormat>;
type Taken = { rest: string; named: NamedZone | undefined };

const LONGEST_ABBREVIATION = 5;
/** Hours and minutes, and then words enough to be the name of a zone. */
const WORDS_AFTER_TIME = /\d(?:[:.]|\D{1,8})\d\d(?!\d)(?:[^\p{L}\d]*\p{L}){8}/u;

/** The zones of the locale's country and the caller's own are the likely ones, and decide what a short name means. */
const likelyNamesOf = remembered((key): Names => {
  const [locale = '', own] = key.split(' ');
  const place: WithZones = new Intl.Locale(locale).maximize();
  const zones = [own && !/^(?:z|utc?|gmt)?[+-]|^(?:z|ut)$/i.test(own) ? own : undefined, 'UTC'];
  return namesOf(
    locale,
    [...zones, ...(place.getTimeZones?.() ?? place.timeZones ?? [])],
    ['short', 'long', 'longGeneric'],
  );
});

/** These are slow to learn, so they are asked for only when a text may hold one. */
const allNamesOf = remembered((locale) =>
  namesOf(locale, Intl.supportedValuesOf('timeZone'), ['long', 'longGeneric', 'shortGeneric']),
);

function namesOf(
  locale: string,
  zones: (string | undefined)[],
  styles: Intl.DateTimeFormatOptions['timeZoneName'][],
): Names {
  const names: Names = new Lexicon();
  for (const timeZone of new Set(zones)) {
    for (const timeZoneName of styles) {
      const options = { timeZone, timeZoneName, hour: 'numeric' } as const;
      const format = new Intl.DateTimeFormat(locale, options);
      const later = once(() => new Intl.DateTimeFormat(locale, options));
      for (const name of [nameAt(format, Date.UTC(2024, 0)), nameAt(format, Date.UTC(2024, 6))]) {
        if (!/\d|^(?:UTC|GMT)$/.test(name)) names.add(name, later);
      }
    }
  }
  return names;
}

/** Takes the name of a zone out of a text. A far zone's name may hold a likely one's, so the longer wins. */
export function takeZone(text: string, locale: string, timeZone = ''): Taken {
  const likely = take(likelyNamesOf(`${locale} ${timeZone.replaceAll(' ', '')}`), text);
  if (!WORDS_AFTER_TIME.test(likely.rest)) return likely;
  const other = take(allNamesOf(locale), text);
  return other.rest.length < likely.rest.length && other.named!.name.length > LONGEST_ABBREVIATION ? other : likely;
}

function take(names: Names, text: string): Taken {
  let named: NamedZone | undefined;
  const rest = names.replaceIn(text, ({ text: name, after }) => {
    // An abbreviation in lower case is some other word.
    if (named !== undefined || /^(?:\p{Ll}{1,5}|\p{Lu}\p{Ll}{1,4})\.?$/u.test(name) || /^ ?[+-]\d/.test(after))
      return name;
    const formats = names.meaningsOf(name).map((make) => make());
    const instantAt = (wall: number): number | undefined => {
      const instants = formats.flatMap((format) =>
        instantsAt(wall, zoneNamed(format.resolvedOptions().timeZone)!).filter(
          (instant) => keyOf(nameAt(format, instant)) === keyOf(name),
        ),
      );
      return new Set(instants).size > 1 ? Number.NaN : instants[0];
    };
    named = { name: name.replace(/\.$/, ''), instantAt };
    return ' ';
  });
  return { rest: named === undefined ? rest : rest.replace(/[([] +[)\]]/, ' '), named };
}

function nameAt(format: Intl.DateTimeFormat, instant: number): string {
  return plainCharacters(format.formatToParts(instant).find(({ type }) => type === 'timeZoneName')!.value);
}
