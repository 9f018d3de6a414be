import { typeSet } from '../names.js';
import type { Context } from './context.js';
import { MAX_FAST_DEPTH } from './open-elements.js';
import { Token } from './scanner.js';
import { OPTGROUP, OPTION, SCRIPT, SELECT } from './tags.js';
import { unsure } from './unsure.js';

// These elements have rules of their own. Each is read to its end tag here, and only while it is tidy.

const leavesForeignContent = typeSet(`
  b big blockquote body br center code dd div dl dt em embed font h1 h2 h3 h4 h5 h6 head hr i img li listing menu meta
  nobr ol p pre ruby s small span strike strong sub sup table tt u ul var`);
const mayHoldHtml = typeSet('annotation-xml desc foreignobject mi mn mo ms mtext title');
const mattersInSelect = typeSet(
  'caption hr html input keygen select table tbody td template textarea tfoot th thead tr',
);

/** `<svg>` or `<math>` and all that is in it. */
export function readForeign(context: Context): void {
  const { draft, open, scanner } = context;
  const root = context.add();
  if (scanner.selfClosing) return;
  // The stack is not used, since it would take names such as `td` for HTML's.
  for (let parent = root, depth = open.depth; ;) {
    const token = scanner.next();
    if (token === Token.Text) context.addText(parent);
    else if (token === Token.Comment && !scanner.source.startsWith('[CDATA[', scanner.start))
      context.addComment(parent);
    else if (token === Token.StartTag && !leavesForeignContent(scanner.type) && !mayHoldHtml(draft.type(parent))) {
      const node = context.add(parent);
      if (scanner.selfClosing) continue;
      if (++depth > MAX_FAST_DEPTH) unsure();
      parent = node;
    } else if (token === Token.EndTag) {
      for (let isClosed = false; !isClosed; depth--) {
        isClosed = draft.type(parent) === scanner.type;
        if (parent === root) return isClosed ? undefined : unsure();
        parent = draft.parent(parent);
      }
    } else unsure();
  }
}

/** `<select>` and its options. */
export function readSelect(context: Context): void {
  const { open, scanner } = context;
  context.enter();
  const select = open.top;
  for (let token = scanner.next(); token !== Token.End; token = scanner.next()) {
    const { type } = scanner;
    if (token === Token.Text) context.addText(open.node);
    else if (token === Token.Comment) context.addComment(open.node);
    else if (token === Token.Doctype) continue;
    else if (token === Token.EndTag && type === SELECT) break;
    else if (mattersInSelect(type)) unsure();
    else if (type === OPTION || type === OPTGROUP) {
      const hasGroup = open.top > select && open.types[select + 1] === OPTGROUP;
      if (type === OPTGROUP && (hasGroup || token === Token.StartTag)) open.close(select + 1);
      else if (type === OPTION && open.type === OPTION) open.close();
      if (token === Token.StartTag) context.enter();
    } else if (type === SCRIPT && token === Token.StartTag) context.addRawText();
  }
  open.close(select);
}
