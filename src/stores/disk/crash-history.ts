import type { Trace } from './lease-log.js';

// A page that kills the process does so at the same point each time. Kills from outside fall anywhere, and mostly
// while pages wait for a server or a sink. So a request first has to be at two deaths while being parsed or extracted;
// then it runs alone; and only deaths that repeat at one point of that lonely run condemn it.

/** The deaths of processes that held one request. */
export interface CrashHistory {
  readonly deaths: number;
  /** Those between the end of its download and the delivery of its items. */
  readonly deathsAtWork: number;
  /** The longest that it has been at work alone before a death, and how many deaths came at about that time. */
  readonly pointMs: number;
  readonly deathsAtPoint: number;
}

const NONE: CrashHistory = { deaths: 0, deathsAtWork: 0, pointMs: 0, deathsAtPoint: 0 };
/** How often a request that runs alone notes that the process still lives. */
export const HEARTBEAT_MS = 5;
/** For a page that kills in a middleware or a sink, or at no fixed point, only the sheer number of deaths tells. */
const DEATHS_TO_ISOLATE = 24;
const DEATHS_TO_POISON = 30;

export function mustRunAlone({ deaths, deathsAtWork }: CrashHistory = NONE): boolean {
  return deathsAtWork >= 2 || deaths >= DEATHS_TO_ISOLATE;
}

export function isPoison({ deaths, pointMs, deathsAtPoint }: CrashHistory = NONE): boolean {
  // Chance hits a slow callback at about the same point more easily than it hits the first moments of one.
  return deathsAtPoint >= (pointMs <= 2 * HEARTBEAT_MS ? 3 : 4) || deaths >= DEATHS_TO_POISON;
}

export function afterDeath(before: CrashHistory = NONE, { stage, livedMs }: Omit<Trace, 'key'>): CrashHistory {
  const after = { ...before, deaths: before.deaths + 1 };
  if (stage !== 'downloaded') return after;
  after.deathsAtWork++;
  if (!mustRunAlone(before)) return after;
  const toleranceMs = 2 * HEARTBEAT_MS + before.pointMs / 10;
  // Having outlived the point of the earlier deaths, it was not their cause.
  if (livedMs > before.pointMs + toleranceMs) return { ...after, pointMs: livedMs, deathsAtPoint: 1 };
  if (livedMs >= before.pointMs - toleranceMs) after.deathsAtPoint++;
  return after;
}
