import type { Document } from '../../document/document.js';
import { LongText } from '../../document/long-text.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import type { StartTag } from './start-tag.js';
import { isTextless, type Visibility } from './visibility.js';

const [BR, BUTTON] = ['br', 'button'].map(typeOf);
const isLine = typeSet('div li p tr');

/** The text of a `<pre>` as a browser shows it, without line numbers and buttons. */
export function codeOf(document: Document, tag: StartTag, visibility: Visibility): string {
  const pre = tag.node;
  const code = new LongText();
  const lineEnds: number[] = [];
  let isInLine = false;
  /** A block has ended the line, so a line break that follows it in the source adds none. */
  let hasBroken = false;

  function add(text: string): void {
    if (!hasBroken || text !== '\n') code.add(text);
    isInLine = !text.endsWith('\n');
    hasBroken = false;
  }

  function endLine(): void {
    if (isInLine) add('\n');
    hasBroken = true;
  }

  for (let node = pre + 1; node < document.end(pre); node++) {
    for (; lineEnds.length > 0 && lineEnds.at(-1)! <= node; lineEnds.pop()) endLine();
    const type = document.type(node);
    if (document.isText(node)) add(document.text(node));
    else if (!document.isElement(node)) continue;
    else if (type === BR) {
      hasBroken = false;
      add('\n');
    } else if (type === BUTTON || isTextless(type) || visibility.isUnread(tag.read(node)))
      node = document.end(node) - 1;
    else if (isLine(type)) {
      endLine();
      lineEnds.push(document.end(node));
    }
  }
  return code.toString().replace(/^\n+/, '').trimEnd().replaceAll('\u00A0', ' ');
}
