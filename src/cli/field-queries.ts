import { type Page, type Selector, selector } from '../index.js';
import { follow, isObject, ownValue, type Path, readPath, type Step } from './field-path.js';

/** Where a query starts: a page, and with `--each` one of its matches. */
export interface Scope {
  readonly page: Page;
  readonly element?: Selector;
  readonly row?: { readonly value: unknown };
  /** Works something out once for the page. */
  readonly once: <Value>(name: string, make: () => Value) => Value;
}

/** The query of a `--field` or of `--each`. */
export type Query =
  | { readonly source: 'css' | 'xpath'; readonly find: (scope: Scope) => readonly Selector[] }
  | { readonly source: DataSource; readonly find: (scope: Scope) => readonly unknown[] };

type DataSource = keyof typeof DATA | 'rows';

/** No HTML element has one of these names, so no CSS selector is mistaken for one. */
const PREFIX = /^(css|xpath|json|jsonld|microdata|js|rows):(?!:)\s*(.*)$/s;

const DATA = {
  json: ({ page, once }: Scope, steps: readonly Step[]) => follow([once('json', () => page.json())], steps),
  jsonld: ({ page, once }: Scope, steps: readonly Step[]) =>
    inThings(
      once('jsonld', () => page.jsonLd()),
      steps,
    ),
  microdata: ({ page, once }: Scope, steps: readonly Step[]) =>
    inThings(
      once('microdata', () => page.microdata()),
      steps,
    ),
  js: inScripts,
};

export function scopeOf(page: Page): Scope {
  const made = new Map<string, unknown>();
  function once<Value>(name: string, make: () => Value): Value {
    if (!made.has(name)) made.set(name, make());
    return made.get(name) as Value;
  }
  return { page, once };
}

export function isMarkupQuery(query: Query): query is Query & { source: 'css' | 'xpath' } {
  return query.source === 'css' || query.source === 'xpath';
}

/** Reads a query, and throws now if it is bad. Inside the rows of `each`, one with no prefix is a path. */
export function readQuery(text: string, each?: Query): Query {
  const isInRow = each !== undefined && !isMarkupQuery(each);
  const [, prefix, query = text] = PREFIX.exec(text) ?? [];
  const source = (prefix ?? (isInRow ? 'json' : 'css')) as Query['source'];
  if (source === 'css' || source === 'xpath') {
    selector('')[source](query);
    return { source, find: ({ page, element }) => (element ?? page)[source](query) };
  }
  if (source === 'rows') {
    selector('').css(query);
    return { source, find: ({ page, element }) => page.table((element ?? page).css(query)) };
  }
  const path = readPath(query);
  if (source === 'js' && !isInRow && typeof path.steps[0] !== 'string')
    throw new Error('js: needs the name of a variable or the id of a script.');
  return isInRow && (source === 'json' || source === each.source)
    ? inRow(path, each.source as DataSource)
    : { source, find: (scope) => DATA[source](scope, path.steps) };
}

function inRow({ steps, isFromRoot }: Path, source: DataSource): Query {
  if (isFromRoot && source !== 'rows') return { source, find: (scope) => DATA[source](scope, steps) };
  const expanderIn = ({ page, once }: Scope): ((value: unknown) => unknown) | undefined =>
    source === 'jsonld' ? once('references', () => referencesIn(once('jsonld', () => page.jsonLd()))) : undefined;
  return { source, find: (scope) => follow([scope.row!.value], steps, expanderIn(scope)) };
}

/** A first step with a capital, as in `Product.name`, is a type: the outermost things of that type, at any depth. */
function inThings(things: readonly unknown[], steps: readonly Step[]): unknown[] {
  const [type] = steps;
  if (typeof type !== 'string' || !/^[A-Z]/.test(type)) return follow([things], steps, referencesIn(things)).flat();
  const isOfType = (value: unknown): boolean =>
    [ownValue(value, '@type')].flat().some((name) => typeof name === 'string' && name.split(/[/#:]/).at(-1) === type);
  let level = things;
  while (level.length > 0 && !level.some(isOfType)) level = level.filter(isObject).flatMap(Object.values).flat();
  return follow([level.filter(isOfType)], steps.slice(1), referencesIn(things)).flat();
}

/** In a graph, `{ "@id": "#ann" }` stands for the thing with that id. */
function referencesIn(things: readonly unknown[]): (value: unknown) => unknown {
  const byId = new Map(things.map((thing) => [ownValue(thing, '@id'), thing]));
  return (value) => {
    const id = ownValue(value, '@id');
    return id !== undefined && byId.has(id) ? { ...(byId.get(id) as object), ...(value as object) } : value;
  };
}

/** In `app.config.price`, the variable is the longest start that a script assigns to. */
function inScripts({ page, once }: Scope, steps: readonly Step[]): unknown[] {
  for (let length = steps.length; length > 0; length--) {
    const start = steps.slice(0, length);
    if (!start.every((step) => typeof step === 'string')) continue;
    const name = start.join('.');
    const value = once(`js ${name}`, () => page.scriptData(name));
    if (value !== undefined) return follow([value], steps.slice(length));
  }
  return [];
}
