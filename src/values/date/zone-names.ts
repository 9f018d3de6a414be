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

/** There are too many zones to learn them all: those of the locale's country and the caller's own are the likely ones. */
const namesOf = remembered((key): Lexicon<Intl.DateTimeFormat> => {
  const [locale = '', own] = key.split(' ');
  const place: WithZones = new Intl.Locale(locale).maximize();
  const zones = [own && !/^(?:z|utc?|gmt)?[+-]|^(?:z|ut)$/i.test(own) ? own : undefined, 'UTC'];
  const names = new Lexicon<Intl.DateTimeFormat>();
  for (const timeZone of new Set([...zones, ...(place.getTimeZones?.() ?? place.timeZones ?? [])])) {
    for (const timeZoneName of ['short', 'long', 'longGeneric'] as const) {
      const format = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName, hour: 'numeric' });
      for (const name of [nameAt(format, Date.UTC(2024, 0)), nameAt(format, Date.UTC(2024, 6))]) {
        if (!/\d|^(?:UTC|GMT)$/.test(name)) names.add(name, format);
      }
    }
  }
  return names;
});

/** Takes the name of a zone out of a text. */
export function takeZone(text: string, locale: string, timeZone = ''): { rest: string; named: NamedZone | undefined } {
  const names = namesOf(`${locale} ${timeZone.replaceAll(' ', '')}`);
  let named: NamedZone | undefined;
  const rest = names.replaceIn(text, ({ text: name, after }) => {
    // An abbreviation in lower case is some other word.
    if (named !== undefined || /^(?:\p{Ll}{1,5}|\p{Lu}\p{Ll}{1,4})\.?$/u.test(name) || /^ ?[+-]\d/.test(after))
      return name;
    const formats = names.meaningsOf(name);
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
