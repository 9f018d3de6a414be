import { selectCss } from '../document/css/select.js';
import type { Document } from '../document/document.js';
import { addressOf } from '../document/element-url.js';
import { readableText } from '../document/readable-text.js';
import type { Json } from '../model/json.js';
import { once } from '../model/lazy.js';
import { MAX_DEPTH, MAX_LENGTH, tooDeep, tooLarge } from './limits.js';

/** The attribute that holds an element's value, if that is not its text. */
// oxfmt-ignore
const URL_ATTRIBUTES = new Map(Object.entries({
  a: 'href', area: 'href', link: 'href', object: 'data',
  audio: 'src', embed: 'src', iframe: 'src', img: 'src', source: 'src', track: 'src', video: 'src',
}));
const VALUE_ATTRIBUTES = new Map(Object.entries({ data: 'value', meter: 'value', time: 'datetime', meta: 'content' }));

/** The top-level items of a page, by the algorithm of the HTML Standard, in the shape of JSON-LD. */
export function microdataOf(document: Document): Json[] {
  const elementsById = once(() => {
    const elements = selectCss(document, 0, '[id]').reverse();
    return new Map(elements.map(({ node }) => [document.attribute(node, 'id')!, node]));
  });
  const wordsOf = (node: number, name: string): string[] => [...new Set(document.attribute(node, name)?.match(/\S+/g))];
  const isItem = (node: number): boolean => document.findAttribute(node, 'itemscope') >= 0;

  // `itemref` lets a few elements stand for endless copies, so all work is counted.
  let spent = 0;
  function spend(amount: number): void {
    if ((spent += amount) > MAX_LENGTH) throw tooLarge("the page's microdata");
  }

  function propertiesOf(item: number): number[] {
    const found = new Set<number>();
    const search = (start: number, end: number): void => {
      for (
        let node = start;
        node < end;
        node = isItem(node) || document.isTemplate(node) ? document.end(node) : node + 1
      ) {
        spend(1);
        if (node !== item && document.findAttribute(node, 'itemprop') >= 0) found.add(node);
      }
    };
    search(item + 1, document.end(item));
    for (const id of wordsOf(item, 'itemref')) {
      spend(id.length);
      const node = elementsById().get(id);
      if (node !== undefined) search(node, document.end(node));
    }
    return [...found].sort((a, b) => a - b);
  }

  function itemAt(item: number, around: readonly number[], outerContext: string | undefined): Json {
    if (around.length >= MAX_DEPTH) throw tooDeep("the page's microdata");
    const types = wordsOf(item, 'itemtype');
    const [, vocabulary, mark] = /^(.+)([/#])[^/#]+\/?$/.exec(types[0] ?? '') ?? [];
    const context = vocabulary === undefined || vocabulary.endsWith('/') ? outerContext : vocabulary;
    const values = new Map<string, Json[]>();
    const add = (name: string, value: Json, size: number): void => {
      spend(name.length + size + 16);
      if (values.has(name)) values.get(name)!.push(value);
      else values.set(name, [value]);
    };
    const addText = (name: string, text: string): void => add(name, text, text.length);
    if (context !== outerContext) addText('@context', context!);
    for (const type of types)
      addText(
        '@type',
        type.startsWith(`${context}${mark}`) ? type.slice(context!.length + 1).replace(/\/$/, '') : type,
      );
    const id = document.attribute(item, 'itemid')?.trim();
    if (id) addText('@id', document.resolve(id) ?? id);

    const path = [...around, item];
    for (const node of propertiesOf(item)) {
      for (const name of wordsOf(node, 'itemprop')) {
        if (!isItem(node)) {
          spend(document.end(node) - node);
          addText(name, valueAt(document, node));
        } else if (!path.includes(node)) add(name, itemAt(node, path, context), path.length);
      }
    }
    return Object.fromEntries([...values].map(([name, list]) => [name, list.length === 1 ? list[0]! : list]));
  }

  return selectCss(document, 0, '[itemscope]:not([itemprop])').map(({ node }) => itemAt(node, [], undefined));
}

function valueAt(document: Document, node: number): string {
  // The standard reads `content` only on <meta>, but schema.org's examples and search engines read it on any element.
  const content = document.attribute(node, 'content');
  if (content !== undefined) return content.trim();
  const name = document.name(node);
  const urlAttribute = URL_ATTRIBUTES.get(name);
  if (urlAttribute !== undefined) {
    const address = name === 'img' ? addressOf(document, node) : document.attribute(node, urlAttribute);
    return address === undefined ? '' : (document.resolve(address) ?? '');
  }
  const attribute = VALUE_ATTRIBUTES.get(name);
  return (attribute && document.attribute(node, attribute)?.trim()) ?? readableText(document, node);
}
