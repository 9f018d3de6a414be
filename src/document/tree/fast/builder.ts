import type { Draft } from '../draft.js';
import { readApart, readBody } from './body.js';
import { Context } from './context.js';
import { Scanner, Token } from './scanner.js';
import { belongsInHead, BODY, BR, HEAD, HTML, Rule, ruleOf } from './tags.js';
import { UNSURE } from './unsure.js';

const IN_HEAP_LENGTH = 1_000_000;

/** How far the page has come, before its body. */
const enum Stage {
  BeforeHtml,
  BeforeHead,
  InHead,
  AfterHead,
}

/**
 * Fills `draft` with the standard's tree for UTF-8 `bytes`, from `start` on, without making a string of any text.
 * Returns false for markup whose tree it cannot be sure of.
 */
export function buildFast(bytes: Buffer, start: number, draft: Draft): boolean {
  // What becomes of a NUL depends on where it stands.
  if (bytes.includes(0)) return false;
  const scanner = new Scanner(bytes, latin1Of(bytes), start, draft.reset());
  try {
    const context = new Context(draft, scanner, draft.create(HTML, 0, 0), 'page');
    readBody(context, readHead(context));
    context.endForm();
    return true;
  } catch (error) {
    if (error === UNSURE) return false;
    throw error;
  }
}

/** Reads all that comes before the body, and opens the body. Returns its first token. */
function readHead(context: Context): Token {
  const { draft, scanner } = context;
  const html = context.open.node;
  const head = draft.create(HEAD, 0, 0);
  let stage = Stage.BeforeHtml;
  let mayHaveDoctype = true;
  const reach = (next: Stage): void => {
    if (stage < Stage.BeforeHead) draft.insert(0, html);
    if (stage < Stage.InHead && next >= Stage.InHead) draft.insert(html, head);
    stage = Math.max(stage, next);
  };
  const parent = (): number => [0, html, head, html][stage]!;

  let token = scanner.next();
  for (; token !== Token.End; token = scanner.next()) {
    const { type } = scanner;
    if (token === Token.Comment) context.addComment(parent());
    else if (token === Token.Text) {
      const spaceEnd = scanner.spaceEnd();
      if (stage >= Stage.InHead) context.addText(parent(), spaceEnd);
      scanner.start = spaceEnd;
      if (spaceEnd < scanner.end) break;
    } else if (token === Token.Doctype) {
      if (mayHaveDoctype) context.doctype = `<!${scanner.source.slice(scanner.start, scanner.end + 1)}`;
    } else if (token === Token.EndTag) {
      if (type === BODY || type === HTML || type === BR) break;
      if (type === HEAD) reach(Stage.AfterHead);
    } else if (type === HTML || type === HEAD) {
      if (type === HTML || stage < Stage.InHead) context.mergeInto(type === HTML ? html : head);
      reach(type === HTML ? Stage.BeforeHead : Stage.InHead);
    } else {
      const rule = ruleOf(type);
      if (!belongsInHead(type) || (rule === Rule.Noscript && (stage as Stage) === Stage.AfterHead)) break;
      reach(Stage.InHead);
      if (rule === Rule.RawText) context.addRawText(head);
      else if (rule === Rule.MetadataVoid) context.add(head);
      else readApart(context, context.add(head));
    }
    mayHaveDoctype &&= token === Token.Comment || token === Token.Text;
  }
  reach(Stage.AfterHead);
  // If the token is <body>, the body's rules give its attributes to this element.
  context.imply(BODY);
  return token;
}

/** Node keeps a longer string outside the heap, where dozens of dead ones would wait for a full collection. */
function latin1Of(bytes: Buffer): string {
  const pieces: string[] = [];
  for (let at = 0; at < bytes.length; at += IN_HEAP_LENGTH)
    pieces.push(bytes.toString('latin1', at, at + IN_HEAP_LENGTH));
  return pieces.join('');
}
