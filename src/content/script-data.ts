import type { Token } from 'acorn';
import { selectCss } from '../document/css/select.js';
import type { Document } from '../document/document.js';
import { PageError, usageError } from '../model/errors.js';
import { describeKind, type Json } from '../model/json.js';
import { MAX_LENGTH, tooLarge } from './limits.js';
import { acorn, literalIn } from './script-literal.js';
import { readUntidyJson } from './untidy-json.js';

/** The ways to spell a global variable's owner. */
const GLOBAL = /^(?:window|self|globalThis|this)\./;
/** Reading a candidate may take a pass over its script. */
const MAX_CANDIDATES = 20;

interface Assignment {
  /** The script from the value on. */
  readonly source: string;
  /** How many brackets are open around it. */
  readonly depth: number;
}

/** The JSON in the script whose id is `name`, or else the literal that the page's scripts assign to `name`. */
export function scriptDataOf(document: Document, name: string): Json | undefined {
  checkName(name);
  const scripts = selectCss(document, 0, 'script').map(({ node }) => node);
  const named = scripts.find((node) => document.attribute(node, 'id') === name.replace(/^#/, ''));
  const sources = (): string[] => scripts.map((node) => document.text(node));
  if (named === undefined) return assignedIn(sources(), name);
  const text = document.text(named);
  // Some frameworks write their state in percent-encoding.
  const json = /^\s*%[57]B/i.test(text)
    ? (new URLSearchParams(`v=${text.replaceAll('+', '%2B')}`).get('v') ?? '')
    : text;
  const { values, isWhole } = readUntidyJson(json);
  if (isWhole && values.length === 1) return values[0];
  const value = assignedIn(sources(), name) ?? literalIn(text.trim().replace(/;$/, ''), 'whole');
  if (value !== undefined || text.trim() === '') return value;
  throw new PageError('bad-json', `the script with the id "${name}" holds no JSON`);
}

/**
 * The literal that scripts assign to `name`. Of several, the last of the outermost counts: that is the value which the
 * page starts with, since code inside a function may never run.
 */
export function assignedIn(scripts: readonly string[], name: string): Json | undefined {
  checkName(name);
  const path = name.replaceAll(/\[["']([^"']*)["']\]/g, '.$1').replace(GLOBAL, '');
  const lastPart = path.split('.').at(-1)!;
  const candidates = scripts.filter((script) => script.includes(lastPart)).flatMap((each) => assignmentsIn(each, path));
  const ranked = candidates.reverse().sort((a, b) => a.depth - b.depth);
  for (const { source } of ranked.slice(0, MAX_CANDIDATES)) {
    const value = literalIn(source, 'start');
    if (value !== undefined) return value;
  }
  return undefined;
}

function checkName(name: string): void {
  if (typeof name === 'string' && name !== '') return;
  throw usageError(`scriptData() takes the name of a variable or the id of a script, not ${describeKind(name)}.`);
}

/** Tokens, unlike a search of the text, tell an assignment from its likeness in a string or a comment. */
function assignmentsIn(script: string, path: string): Assignment[] {
  if (script.length > MAX_LENGTH) throw tooLarge('a script');
  const found: Assignment[] = [];
  let [target, previous, depth] = ['', '', 0];
  try {
    for (const token of acorn().tokenizer(script, { ecmaVersion: 'latest' })) {
      const { type, end, value } = token as Token & { value: string };
      const { label } = type;
      if (label === '=' && target.replace(GLOBAL, '') === path) found.push({ source: script.slice(end), depth });
      if (label === 'name' || type.keyword !== undefined) target = previous === '.' ? `${target}.${value}` : value;
      else if (label === 'string' && previous === '[' && target !== '') target += `.${value}`;
      else if (label !== '.' && label !== '[' && (label !== ']' || previous !== 'string')) target = '';
      if (label === '{' || label === '${' || label === '(') depth++;
      else if (label === '}' || label === ')') depth--;
      previous = label;
    }
  } catch {
    // What stands before a syntax error is still data.
  }
  return found;
}
