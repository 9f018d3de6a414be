import { entities, htmlparser2 } from '../libraries.js';
import { changeInPieces, withPlainLineBreaks } from '../long-text.js';
import type { Draft } from './draft.js';
import { COMMENT, INSTRUCTION, TEXT, type TreeData } from './layout.js';
import { MAX_ATTRIBUTES, MAX_DEPTH, tooDeep, tooManyAttributes } from './limits.js';
import { StringWriter } from './string-writer.js';

/** Reads XML leniently. No DTD is read, so no entity can fetch a file or multiply itself. */
export function buildXml(xml: string, draft: Draft): TreeData {
  const writer = new StringWriter(draft.reset(), xml.length);
  let parent = 0;
  let depth = 0;
  let attributes: string[] = [];
  let inCdata = false;

  const parser = new (htmlparser2().Parser)(
    {
      onattribute(name, value) {
        if (attributes.push(name, decoded(withPlainSpaces(value))) > MAX_ATTRIBUTES * 2) throw tooManyAttributes();
      },
      onopentag(name) {
        if (++depth > MAX_DEPTH) throw tooDeep();
        const node = writer.create(draft.names.add(name), attributes);
        attributes = [];
        draft.insert(parent, node);
        parent = node;
      },
      onclosetag() {
        // A tag that the end of the input cuts short is closed without having been opened.
        if (depth === 0) return;
        depth--;
        parent = draft.parent(parent);
      },
      ontext(text) {
        if (depth > 0) writer.insertText(TEXT, inCdata ? text : decoded(text), parent);
      },
      oncdatastart: () => (inCdata = true),
      oncdataend: () => (inCdata = false),
      oncomment: (text) => draft.insert(parent, writer.create(COMMENT, [text])),
      onprocessinginstruction(name, whole) {
        if (!name.startsWith('?') || name === '?xml') return;
        draft.insert(parent, writer.create(INSTRUCTION, [name.slice(1), whole.slice(name.length).trimStart()]));
      },
    },
    { xmlMode: true, decodeEntities: false },
  );
  parser.end(withPlainLineBreaks(xml));
  return writer.finish('xml');
}

/** Feeds often use HTML's named references without declaring them. */
function decoded(text: string): string {
  return text.includes('&') ? changeInPieces(text, /&/g, entities().decodeHTMLStrict) : text;
}

/** XML reads a tab or line break in an attribute as a space. */
function withPlainSpaces(value: string): string {
  return changeInPieces(value, /[\t\n]/g, (piece) => piece.replaceAll(/[\t\n]/g, ' '));
}
