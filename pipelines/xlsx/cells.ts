import { decodeXML } from 'entities/decode';
import { textOf, type Value } from '../columns/values.js';
import { STYLES } from './parts.js';

const DAY_MS = 86_400_000;
/** Excel counts days from here, once past the 29 February that it believes 1900 had. */
const EPOCH = Date.UTC(1899, 11, 30);
const DATES = { from: Date.UTC(1900, 2, 1), before: Date.UTC(10_000, 0, 1) };
/** Excel keeps 15 digits, and would turn the last ones of a longer id into zeros. */
const LARGEST_WHOLE = 10 ** 15 - 1;

/** Markup, what XML cannot hold, and text that looks like Excel's own escape for that. */
const SPECIAL = /[&<>\0-\x08\n-\x1f\ufffe\uffff\p{Cs}]|_(?=x[\da-fA-F]{4}_)/gu;
const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '\n': '&#10;',
  '\r': '&#13;',
};

/** A row of a sheet, as one line of XML. `letters` has the name of each column. */
export function rowXml(number: number, values: readonly Value[], letters: readonly string[], style?: number): string {
  let xml = `<row r="${number}">`;
  values.forEach((value, index) => {
    if (value !== null) xml += `<c r="${letters[index]}${number}"${cellXml(value, style)}</c>`;
  });
  return `${xml}</row>\n`;
}

function cellXml(value: NonNullable<Value>, style: number | undefined): string {
  if (typeof value === 'boolean') return ` t="b"><v>${Number(value)}</v>`;
  if (typeof value === 'number' || typeof value === 'bigint') {
    const isLongId =
      Math.abs(Number(value)) > LARGEST_WHOLE && (typeof value === 'bigint' || Number.isSafeInteger(value));
    if (!isLongId) return `><v>${value}</v>`;
  } else if (value instanceof Date && value.getTime() >= DATES.from && value.getTime() < DATES.before) {
    return ` s="${STYLES.date}"><v>${(value.getTime() - EPOCH) / DAY_MS}</v>`;
  }
  const text = textOf(value);
  // Such a cell is never run. The style keeps it text when someone edits it, too.
  const chosen = style ?? (/^[=+@-]/.test(text) ? STYLES.quoted : undefined);
  return `${chosen ? ` s="${chosen}"` : ''} t="inlineStr"><is><t xml:space="preserve">${escape(text)}</t></is>`;
}

function escape(text: string): string {
  const code = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  return text.replaceAll(SPECIAL, (character) => ENTITIES[character] ?? `_x${code(character)}_`);
}

/** The texts in a row that `rowXml` made. */
export function textsIn(row: string): string[] {
  return Array.from(row.matchAll(/<t [^>]*>([^<]*)/g), ([, text]) =>
    decodeXML(text!).replaceAll(/_x([\dA-F]{4})_/g, (_, code: string) =>
      String.fromCharCode(Number.parseInt(code, 16)),
    ),
  );
}

/** A, B, … Z, AA, AB, … */
export function lettersOf(index: number): string {
  return (index < 26 ? '' : lettersOf(Math.floor(index / 26) - 1)) + String.fromCharCode(65 + (index % 26));
}
