import { perDocument } from './css/steps.js';
import type { Document } from './document.js';
import type { FormFile } from './form-encoding.js';
import { isControl } from './tree/names.js';

export interface Control {
  readonly node: number;
  readonly name: string;
  /** An input's type; `submit`, `reset` or `button` for a button; `select` or `textarea`. */
  readonly type: string;
}

const FLOAT = /^-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i;
const DAY = String.raw`\d{4,}-\d\d-\d\d`;
const TIME = String.raw`\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?`;
/** A browser empties an input of these types unless its value has this shape. */
const SHAPES = new Map([
  ['number', FLOAT],
  ['date', new RegExp(`^${DAY}$`)],
  ['time', new RegExp(`^${TIME}$`)],
  ['datetime-local', new RegExp(`^${DAY}[T ]${TIME}$`)],
  ['month', /^\d{4,}-\d\d$/],
  ['week', /^\d{4,}-W\d\d$/],
]);

/** The controls of all forms inside `root` in one pass, since a page may have a form in each of its rows. */
function controlsByForm(document: Document, root: number): Map<number, Control[]> {
  const byId = new Map<string, number>();
  const nodes: number[] = [];
  for (let node = root + 1; node < document.end(root); node++) {
    const id = document.attribute(node, 'id');
    if (id && !byId.has(id)) byId.set(id, node);
    if (isInert(document, node)) node = document.end(node) - 1;
    else if (isControl(document.type(node)) && !isDisabled(document, node)) nodes.push(node);
  }
  const byForm = new Map<number, Control[]>();
  for (const node of nodes) {
    const owner = document.attribute(node, 'form');
    const form = owner === undefined ? formAround(document, node) : byId.get(owner);
    if (form === undefined) continue;
    if (!byForm.has(form)) byForm.set(form, []);
    byForm.get(form)!.push({ node, name: document.attribute(node, 'name') ?? '', type: typeOf(document, node) });
  }
  return byForm;
}

const pageControls = perDocument((document) => controlsByForm(document, 0));

/** The enabled controls that belong to a form, in document order. */
export function controlsOf(document: Document, form: number): readonly Control[] {
  let root = form;
  while (root > 0 && !isInert(document, root)) root = document.parent(root);
  return (root === 0 ? pageControls(document) : controlsByForm(document, root)).get(form) ?? [];
}

/** What is inside such an element is no part of the page around it. */
function isInert(document: Document, node: number): boolean {
  return document.isTemplate(node) || document.name(node) === 'datalist';
}

/** The form that the parser had open when it met a control, or else the nearest one around it. */
export function formAround(document: Document, node: number): number | undefined {
  for (let outer = node; outer > 0; outer = document.parent(outer)) {
    const form = document.name(outer) === 'form' ? outer : document.formOwners?.get(outer);
    if (form !== undefined) return form;
  }
  return undefined;
}

function isDisabled(document: Document, control: number): boolean {
  for (let node = control; node > 0; node = document.parent(node)) {
    const parent = document.parent(node);
    if (document.name(parent) !== 'fieldset' || !has(document, parent, 'disabled')) continue;
    if (document.name(node) !== 'legend') return true;
    if (node !== document.children(parent).find((child) => document.name(child) === 'legend')) return true;
  }
  return has(document, control, 'disabled');
}

function typeOf(document: Document, node: number): string {
  const name = document.name(node);
  const type = document.attribute(node, 'type')?.toLowerCase();
  if (name === 'button') return type === 'reset' || type === 'button' ? type : 'submit';
  return name !== 'input' ? name : type === undefined || type === 'select' || type === 'textarea' ? 'text' : type;
}

export function has(document: Document, node: number, attribute: string): boolean {
  return document.findAttribute(node, attribute) >= 0;
}

/** What a control sends, given that it is checked if it is a box and pressed if it is a button. */
export function valuesOf(document: Document, { node, type }: Control): (string | FormFile)[] {
  const value = document.attribute(node, 'value');
  if (type === 'select') return chosenOptions(document, node).map((option) => optionValue(document, option));
  if (type === 'textarea') return [document.text(node)];
  if (type === 'file') return [{ filename: '', content: '' }];
  if (type === 'checkbox' || type === 'radio') return [value ?? 'on'];
  if (type === 'submit') return [value ?? (document.name(node) === 'input' ? 'Submit' : '')];
  if (type === 'range') return [String(rangeValue(document, node))];
  return [tidyValue(type, value ?? '')];
}

function tidyValue(type: string, value: string): string {
  if (type === 'hidden') return value;
  if (type === 'color') return /^#[\da-f]{6}$/i.test(value) ? value.toLowerCase() : '#000000';
  if (SHAPES.get(type)?.test(value) === false) return '';
  const line = value.replaceAll(/[\r\n]/g, '');
  return type === 'url' || type === 'email' ? line.trim() : type === 'datetime-local' ? line.replace(' ', 'T') : line;
}

/** A slider rests within its bounds, on a step, and by default in the middle. */
function rangeValue(document: Document, node: number): number {
  const numberIn = (name: string): number | undefined => {
    const text = document.attribute(node, name) ?? '';
    return FLOAT.test(text) ? Number(text) : undefined;
  };
  const min = numberIn('min') ?? 0;
  const max = Math.max(min, numberIn('max') ?? 100);
  const value = Math.min(max, Math.max(min, numberIn('value') ?? (min + max) / 2));
  if (document.attribute(node, 'step') === 'any') return value;
  const step = Math.max(0, numberIn('step') ?? 0) || 1;
  const base = numberIn('min') ?? numberIn('value') ?? 0;
  const nearest = Number((base + Math.round((value - base) / step) * step).toPrecision(15));
  return nearest > max ? nearest - step : nearest;
}

function chosenOptions(document: Document, select: number): number[] {
  const options: number[] = [];
  for (let node = select; node < document.end(select); node++) if (document.name(node) === 'option') options.push(node);
  const isEnabled = (option: number): boolean =>
    !has(document, option, 'disabled') && !has(document, document.parent(option), 'disabled');
  const selected = options.filter((option) => has(document, option, 'selected'));
  if (has(document, select, 'multiple')) return selected.filter(isEnabled);
  const isListBox = Number.parseInt(document.attribute(select, 'size') ?? '') > 1;
  return selected.length > 0 || isListBox
    ? selected.slice(-1).filter(isEnabled)
    : options.filter(isEnabled).slice(0, 1);
}

function optionValue(document: Document, option: number): string {
  const words = (): string[] => document.text(option).match(/[^ \t\n\f\r]+/g) ?? [];
  return document.attribute(option, 'value') ?? words().join(' ');
}
