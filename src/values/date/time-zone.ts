// A "wall" time is what a zone's clocks show, held as the milliseconds at which clocks in UTC show the same.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** How far a zone's clocks are ahead of UTC at an instant, in milliseconds. */
export type Zone = (instant: number) => number;

const zones = new Map<string, Zone>();

export const localZone: Zone = (instant) => -new Date(instant).getTimezoneOffset() * MINUTE_MS;

/** The zone for an IANA name, or for an offset such as `+08:00` or `UTC-5`. */
export function zoneNamed(name: string): Zone | undefined {
  const offset = offsetIn(name);
  if (offset !== undefined) return () => offset;
  const key = name.toLowerCase();
  if (zones.has(key)) return zones.get(key);
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  } catch {
    return undefined;
  }
  const zone: Zone = (instant) => offsetIn(format.format(instant).split(' ').at(-1)!.replace('−', '-'))!;
  zones.set(key, zone);
  return zone;
}

function offsetIn(text: string): number | undefined {
  if (/^(?:z|utc?|gmt)$/i.test(text)) return 0;
  const match = /^(?:utc|gmt)? ?([+-])(\d\d?)(?:[:.]?([0-5]\d))?(?::(\d\d))?$/i.exec(text);
  if (match === null || Number(match[2]) > 15) return undefined;
  const [, sign, hours, minutes = 0, seconds = 0] = match;
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS + Number(seconds) * 1000);
}

/** The instants at which a zone shows `wall`: none in the hour that summer time skips, two in the one it repeats. */
export function instantsAt(wall: number, zone: Zone): number[] {
  const offsets = new Set([zone(wall - DAY_MS), zone(wall + DAY_MS)]);
  return [...offsets].map((offset) => wall - offset).filter((instant) => instant + zone(instant) === wall);
}

/** The first instant at which a zone's clocks have reached `wall`. */
export function firstInstantAt(wall: number, zone: Zone): number {
  return instantsAt(wall, zone)[0] ?? wall - zone(wall - DAY_MS);
}

/** The one instant at which a zone shows `wall`, or else NaN. */
export function onlyInstantAt(wall: number, zone: Zone | undefined): number {
  const instants = zone === undefined || Number.isNaN(wall) ? [] : instantsAt(wall, zone);
  return instants.length === 1 ? instants[0]! : Number.NaN;
}
