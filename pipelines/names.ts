import { usageError } from '../src/index.js';

const PART = '{part}';
const PART_DIGITS = 5;

export const hasParts = (name: string): boolean => name.includes(PART);

/** Throws for a placeholder that is unknown, or cannot stand where it does. */
export function checkName(name: string): void {
  const unknown = /\{(?!(?:spider|time|part)\})\w+\}/.exec(name)?.[0];
  if (unknown !== undefined) throw usageError(`${name}: ${unknown} is unknown. Use {spider}, {time} or {part}.`);
  if (/\{part\}.*(?:[/\\]|\{part\})/s.test(name))
    throw usageError(`${name}: {part} goes once, in the file's own name.`);
}

export function nameOfPart(name: string, part: number): string {
  return name.replace(PART, String(part).padStart(PART_DIGITS, '0'));
}

/** What the names of all parts start with. */
export const startOfParts = (name: string): string => name.slice(0, name.indexOf(PART));

/** The number of the part that `found` names, if it names one. */
export function partIn(name: string, found: string): number | undefined {
  const part = Number.parseInt(found.slice(name.indexOf(PART)), 10);
  return part > 0 && nameOfPart(name, part) === found ? part : undefined;
}
