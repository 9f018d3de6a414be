import type { html, Token, TreeAdapter, TreeAdapterTypeMap } from 'parse5';
import type { Draft } from './draft.js';
import { COMMENT, RAW_TEXT, TEXT } from './layout.js';
import { MAX_DEPTH, tooDeep } from './limits.js';
import { holdsRawText, lowerAscii } from './names.js';
import type { StringWriter } from './string-writer.js';

/** What parse5 holds of a draft node. It keeps only those of open elements, so the heap stays small. */
export interface Handle {
  readonly node: number;
  readonly name: string;
  readonly namespace: string;
  readonly attributes: Token.Attribute[];
}

type H = Handle;
export type Handles = TreeAdapterTypeMap<H, H, H, H, H, H, H, H, H, H>;

const HTML = 'http://www.w3.org/1999/xhtml';

export function handleOf(node: number, name = '', namespace = HTML, attributes: Token.Attribute[] = []): Handle {
  return { node, name, namespace, attributes };
}

/**
 * Lets parse5 build into a draft. The source inside each `<noscript>` is left out of the tree and collected in
 * `noscripts`. A template's content becomes its children.
 */
export function draftAdapter(
  draft: Draft,
  writer: StringWriter,
  noscripts?: Map<number, string>,
): TreeAdapter<Handles> {
  let mode = 'no-quirks' as html.DOCUMENT_MODE;
  let depth = 0;

  const insert = (parent: Handle, child: Handle, before?: Handle): void => {
    writer.endText();
    draft.insert(parent.node, child.node, before?.node);
  };
  const insertText = (parent: Handle, text: string, before?: Handle): void => {
    const isHtml = parent.namespace === HTML;
    if (noscripts !== undefined && isHtml && parent.name === 'noscript') {
      noscripts.set(parent.node, (noscripts.get(parent.node) ?? '') + text);
      return;
    }
    const type = isHtml && holdsRawText(draft.type(parent.node)) ? RAW_TEXT : TEXT;
    writer.insertText(type, text, parent.node, before?.node);
  };

  const adapter: Partial<TreeAdapter<Handles>> = {
    createDocument: () => handleOf(0),
    createDocumentFragment: () => handleOf(writer.create(0, [])),
    createElement: (name, namespace, attributes) =>
      handleOf(writer.create(draft.names.add(lowerAscii(name)), partsOf(attributes)), name, namespace, attributes),
    createCommentNode: (text) => handleOf(writer.create(COMMENT, [text])),
    appendChild: insert,
    insertBefore: insert,
    insertText,
    insertTextBefore: insertText,
    detachNode({ node }) {
      writer.endText();
      draft.detach(node);
    },
    adoptAttributes: ({ node }, attributes) =>
      draft.addAttributes(node, writer.addSpans(partsOf(attributes)), draft.spansEnd),
    setTemplateContent() {},
    getTemplateContent: (template) => template,
    setDocumentType() {},
    setDocumentMode: (_, newMode) => void (mode = newMode),
    getDocumentMode: () => mode,
    getFirstChild: ({ node }) => (draft.firstChild(node) === 0 ? null : handleOf(draft.firstChild(node))),
    getParentNode: ({ node }) => (draft.parent(node) < 0 ? null : handleOf(draft.parent(node))),
    getChildNodes({ node }) {
      const children: Handle[] = [];
      for (let child = draft.firstChild(node); child !== 0; child = draft.nextSibling(child))
        children.push(handleOf(child));
      return children;
    },
    getAttrList: ({ attributes }) => attributes,
    getTagName: ({ name }) => name,
    getNamespaceURI: ({ namespace }) => namespace as html.NS,
    getNodeSourceCodeLocation: () => undefined,
    onItemPush() {
      if (++depth > MAX_DEPTH) throw tooDeep();
    },
    onItemPop() {
      depth--;
    },
  };
  // The rest of the interface serves parse5's serialiser and source locations.
  return adapter as TreeAdapter<Handles>;
}

function partsOf(attributes: readonly Token.Attribute[]): string[] {
  const parts: string[] = [];
  for (const { prefix, name, value } of attributes) parts.push(prefix ? `${prefix}:${name}` : name, value);
  return parts;
}
