import { htmlparser2 } from '../libraries.js';
import type { Draft } from './draft.js';
import { COMMENT, INSTRUCTION, TEXT, type TreeData } from './layout.js';
import { MAX_DEPTH, tooDeep } from './limits.js';
import { StringWriter } from './string-writer.js';

/** Reads XML leniently. No DTD is read, so no entity can fetch a file or multiply itself. */
export function buildXml(xml: string, draft: Draft): TreeData {
  const writer = new StringWriter(draft.reset(), xml.length);
  let parent = 0;
  let depth = 0;

  const parser = new (htmlparser2().Parser)(
    {
      onopentag(name, attributes) {
        if (++depth > MAX_DEPTH) throw tooDeep();
        const node = writer.create(draft.names.add(name), Object.entries(attributes).flat());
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
        if (depth > 0) writer.insertText(TEXT, text, parent);
      },
      oncomment: (text) => draft.insert(parent, writer.create(COMMENT, [text])),
      onprocessinginstruction(name, whole) {
        if (!name.startsWith('?') || name === '?xml') return;
        draft.insert(parent, writer.create(INSTRUCTION, [name.slice(1), whole.slice(name.length).trimStart()]));
      },
    },
    { xmlMode: true },
  );
  parser.end(xml.replaceAll(/\r\n?/g, '\n'));
  return writer.finish('xml');
}
