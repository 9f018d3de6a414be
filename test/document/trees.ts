import { type DefaultTreeAdapterTypes as Parse5, defaultTreeAdapter, html, parse, parseFragment } from 'parse5';
import { Document } from '#src/document/document';
import type { TreeData } from '#src/document/build';

/** A flat tree as one line for each node. */
export function outline(tree: TreeData, body: Uint8Array): string[] {
  const document = new Document(tree, body);
  const depths = [-1];
  const lines: string[] = [];
  for (let node = 1; node < document.size; node++) {
    depths[node] = depths[document.parent(node)]! + 1;
    const attributes = document.attributes(node).map((at) => [document.attributeName(at), document.attributeValue(at)]);
    const content = document.isElement(node) ? [document.name(node), attributes] : document.text(node);
    lines.push(`${depths[node]} ${document.kind(node)} ${JSON.stringify(content)}`);
  }
  return lines;
}

const lower = (name: string) => name.replaceAll(/[A-Z]/g, (letter) => letter.toLowerCase());

/** The same lines from parse5's own object tree, with none of our code involved. */
export function expectedOutline(markup: string): string[] {
  const lines: string[] = [];
  const visit = (nodes: Parse5.ChildNode[], depth: number, inNoscript: boolean) => {
    for (const node of nodes) {
      if ('value' in node) lines.push(`${depth} text ${JSON.stringify(node.value)}`);
      if ('data' in node) lines.push(`${depth} comment ${JSON.stringify(node.data)}`);
      if (!('tagName' in node)) continue;
      const attributes = node.attrs.map(({ prefix, name, value }) => [
        lower(prefix ? `${prefix}:${name}` : name),
        value,
      ]);
      lines.push(`${depth} element ${JSON.stringify([lower(node.tagName), attributes])}`);
      if (node.tagName === 'noscript' && node.namespaceURI === html.NS.HTML && !inNoscript) {
        const source = (node.childNodes[0] as Parse5.TextNode | undefined)?.value ?? '';
        const div = defaultTreeAdapter.createElement('div', html.NS.HTML, []);
        visit(parseFragment(div, source, { scriptingEnabled: false }).childNodes, depth + 1, true);
      } else visit(('content' in node ? node.content : node).childNodes, depth + 1, inNoscript);
    }
  };
  visit(parse(markup).childNodes, 0, false);
  return lines;
}
