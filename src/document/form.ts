import { PageError, usageError } from '../model/errors.js';
import { describeKind, isPlainObject } from '../model/json.js';
import { isHttp, originOf, withoutFragment } from '../url/parts.js';
import { resolveUrl } from '../url/resolve.js';
import { encodingNamed } from './charset.js';
import { selectCss } from './css/select.js';
import type { Document } from './document.js';
import { type Control, controlsOf, formAround, has, valuesOf } from './form-controls.js';
import { encodeEntries, type Entry, type FormFile, outputEncoding, urlEncoded } from './form-encoding.js';
import { encodings } from './libraries.js';
import { readableText } from './readable-text.js';

export type { FormFile };

type FormValue = string | number | boolean | FormFile;

/**
 * Values by field name. A list sends the name once for each entry, `null` leaves the field out, and `undefined` leaves
 * it as the page has it. For a checkbox or a radio button, `true` checks it and `false` clears it.
 *
 * @example
 * page.submit('form#login', { user: 'ann', remember: true, topics: ['news', 'art'], newsletter: null });
 */
export type FormFields = Readonly<Record<string, FormValue | readonly FormValue[] | null | undefined>>;

export interface SubmitOptions {
  /**
   * The button to press: its name, id, value or text, or else a CSS selector; `false` presses none. The default is a
   * button that `fields` names, or else the first, as when a user presses Enter. With `__EVENTTARGET` set, it is none.
   */
  button?: string | false | undefined;
}

interface SubmissionOptions extends SubmitOptions {
  /** Overrides the form's. */
  method?: string | undefined;
  /** Stands in for the URL of a document that has none, such as markup from a JSON answer. */
  pageUrl?: string;
}

export interface Submission {
  url: string;
  method: 'GET' | 'POST';
  headers: Record<string, string>;
  body: Uint8Array | undefined;
}

const BUTTONS = new Set(['submit', 'image']);
const EVENT_TARGET = '__EVENTTARGET';
const BOXES = new Set(['checkbox', 'radio']);

/** Fields as `application/x-www-form-urlencoded` bytes. */
export function encodeForm(fields: FormFields, encoding = 'utf-8'): Uint8Array {
  const entries = fieldsIn(fields).flatMap(([name, value]) => givenEntries(name, value));
  const file = entries.find(([, value]) => typeof value !== 'string');
  if (file) throw usageError(`The form field "${file[0]}" is a file. Upload it with page.submit(), not with "form".`);
  return Buffer.from(urlEncoded(entries, outputEncoding(encoding)));
}

/**
 * The request that a browser sends for a form, after a user has filled in `fields`. It runs no scripts, and checks no
 * constraints such as `required`. `node` is the form, a node inside it, or one around it.
 */
export function submission(
  document: Document,
  node: number,
  fields: FormFields = {},
  options: SubmissionOptions = {},
): Submission {
  const form = formAt(document, node);
  const controls = controlsOf(document, form);
  const given = new Map(fieldsIn(fields));
  const button = buttonOf(document, controls, given, options.button);
  const setting = (name: string): string | undefined =>
    (button && document.attribute(button.node, `form${name}`)) ?? document.attribute(form, name);

  const labels = document.attribute(form, 'accept-charset')?.split(/[\s,]+/) ?? [];
  const encoding = outputEncoding(labels.map(encodingNamed).find(Boolean) ?? document.encoding);
  const entries = entriesOf(document, controls, button, given, encoding).map(withCrLf);

  const orPageUrl = (own: string): string => (own === 'about:blank' ? (options.pageUrl ?? own) : own);
  const from = orPageUrl(document.url);
  const action = setting('action')?.trim() || from;
  const url = withoutFragment(resolveUrl(action, orPageUrl(document.baseUrl), document.encoding) ?? '');
  const method = (options.method ?? setting('method'))?.toLowerCase();
  if (!isHttp(url) || method === 'dialog') {
    const target = method === 'dialog' ? 'only closes a dialog' : `goes to "${action}", which is no HTTP URL`;
    throw new PageError('bad-form', `the form ${target}. Send what the page's script sends, with follow().`);
  }
  // A form's own method is GET unless it is POST. A caller may name any.
  if (options.method === undefined ? method !== 'post' : method === 'get' || method === 'head') {
    const query = urlEncoded(entries, encoding);
    return { url: `${url.split('?', 1)[0]}?${query}`, method: 'GET', headers: {}, body: undefined };
  }
  const { type, body } = encodeEntries(entries, setting('enctype')?.toLowerCase(), encoding);
  const isOriginHidden = !isHttp(from) || (from.startsWith('https:') && url.startsWith('http:'));
  const headers = { 'content-type': type, origin: isOriginHidden ? 'null' : originOf(from) };
  return { url, method: 'POST', headers, body };
}

function formAt(document: Document, node: number): number {
  const around = formAround(document, node);
  if (around !== undefined) return around;
  for (let inner = node; inner < document.end(node); inner++) if (document.name(inner) === 'form') return inner;
  throw new PageError('bad-form', `the selected <${document.name(node)}> is no form, is in none and holds none.`);
}

function fieldsIn(fields: FormFields): [string, FormFields[string]][] {
  if (!isPlainObject(fields)) throw usageError(`A form's fields must be an object, not ${describeKind(fields)}.`);
  return Object.entries(fields).filter(([, value]) => value !== undefined);
}

function buttonOf(
  document: Document,
  controls: readonly Control[],
  given: ReadonlyMap<string, unknown>,
  wanted: SubmitOptions['button'],
): Control | undefined {
  if (wanted === false) return undefined;
  const buttons = controls.filter(({ type }) => BUTTONS.has(type));
  const valueOf = ({ node }: Control): string | undefined => document.attribute(node, 'value');
  if (wanted === undefined) {
    const named = buttons.filter(
      ({ name }) => given.has(name) && given.get(name) !== null && given.get(name) !== false,
    );
    const pressed = named.find((button) => valueOf(button) === String(given.get(button.name))) ?? named[0];
    return pressed ?? (isPostBack(document, controls, given) ? undefined : buttons[0]);
  }
  const namesOf = (button: Control): (string | undefined)[] => [
    button.name,
    document.attribute(button.node, 'id'),
    valueOf(button),
    readableText(document, button.node),
  ];
  const named = buttons.find((button) => namesOf(button).includes(wanted));
  const matches = named === undefined && /[#.[:]|^button|^input/.test(wanted) ? selectCss(document, 0, wanted) : [];
  const button = named ?? buttons.find(({ node }) => matches.some((match) => match.node === node));
  if (button !== undefined) return button;
  const choices = buttons.map((each) => JSON.stringify(namesOf(each).find(Boolean) ?? '')).join(', ') || 'none';
  throw new PageError('bad-form', `the form has no enabled submit button "${wanted}". It has: ${choices}.`);
}

/** ASP.NET's links name themselves in a field and submit by script. A button that came along would win over them. */
function isPostBack(document: Document, controls: readonly Control[], given: ReadonlyMap<string, unknown>): boolean {
  if (given.has(EVENT_TARGET)) return Boolean(given.get(EVENT_TARGET));
  return controls.some(({ name, node }) => name === EVENT_TARGET && document.attribute(node, 'value'));
}

/** A given field takes the place of the first control of its name; those that the form lacks come last. */
function entriesOf(
  document: Document,
  controls: readonly Control[],
  button: Control | undefined,
  given: ReadonlyMap<string, FormFields[string]>,
  encoding: string,
): Entry[] {
  const checked = controls.filter(({ node, type }) => BOXES.has(type) && has(document, node, 'checked'));
  const radios = new Map(checked.filter(({ type }) => type === 'radio').map((radio) => [radio.name, radio]));
  const boxNames = new Set(controls.filter(({ type }) => BOXES.has(type)).map(({ name }) => name));
  const unplaced = new Map(given);

  const entries = controls.flatMap((control): Entry[] => {
    const { node, name, type } = control;
    if (type === 'reset' || type === 'button' || (BUTTONS.has(type) && control !== button)) return [];
    if (type === 'image') {
      const names = ['x', 'y'].map((axis) => (name === '' ? axis : `${name}.${axis}`));
      return names.filter((each) => !given.has(each)).map((each) => [each, '0']);
    }
    if (name === '') return [];
    const value = given.get(name);
    const own = (): Entry[] => valuesOf(document, control).map((each) => [name, each]);
    // Frameworks pair a checkbox with a hidden field of its name, which is sent whether or not the box is checked.
    if (typeof value === 'boolean' && (boxNames.has(name) || control === button)) {
      if (!BOXES.has(type) && control !== button) return own();
      return unplaced.delete(name) && value ? own() : [];
    }
    if (value !== undefined) return unplaced.delete(name) ? givenEntries(name, value) : [];
    if (type === 'radio' ? radios.get(name) !== control : type === 'checkbox' && !has(document, node, 'checked'))
      return [];
    if (type === 'hidden' && name.toLowerCase() === '_charset_') return [[name, encodings().labelToName(encoding)!]];
    const direction = document.attribute(node, 'dirname');
    return direction ? [...own(), [direction, directionOf(document, node)]] : own();
  });
  return entries.concat([...unplaced].flatMap(([name, value]) => givenEntries(name, value)));
}

function directionOf(document: Document, control: number): string {
  let node = control;
  while (node > 0 && !has(document, node, 'dir')) node = document.parent(node);
  return document.attribute(node, 'dir')?.toLowerCase() === 'rtl' ? 'rtl' : 'ltr';
}

function givenEntries(name: string, values: FormFields[string]): Entry[] {
  return [values ?? []].flat().map((value): Entry => {
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
      return [name, String(value)];
    const hasContent = typeof value?.content === 'string' || value?.content instanceof Uint8Array;
    if (hasContent && typeof value.filename === 'string') return [name, value];
    throw usageError(
      `The form field "${name}" is ${describeKind(value)}. Give a string, a number, a boolean or { filename, content }.`,
    );
  });
}

function withCrLf([name, value]: Entry): Entry {
  const convert = (text: string): string => text.replaceAll(/\r\n?|\n/g, '\r\n');
  return [convert(name), typeof value === 'string' ? convert(value) : value];
}
