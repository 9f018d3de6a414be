import { parse5 } from '../libraries.js';
import type { Draft } from './draft.js';
import type { TreeData } from './layout.js';
import { checkRepairable } from './limits.js';
import { draftAdapter, handleOf } from './parse5-adapter.js';
import { StringWriter } from './string-writer.js';

/**
 * Builds the standard's tree for any input.
 *
 * The page is parsed as with scripts on, where `<noscript>` holds plain text and cannot disturb what is around it.
 * That text is then parsed on its own, as the content of a `<div>` would be.
 */
export function buildWithParse5(html: string, draft: Draft): TreeData {
  checkRepairable(html.length);
  const writer = new StringWriter(draft.reset(), html.length);
  const noscripts = new Map<number, string>();
  const treeAdapter = draftAdapter(draft, writer, noscripts);
  const createElement = treeAdapter.createElement.bind(treeAdapter);
  treeAdapter.createElement = (...parts) => {
    const element = createElement(...parts);
    if (parser.formElement !== null) draft.giveControls(parser.formElement.node, element.node);
    return element;
  };
  const parser = new (parse5().Parser)({ treeAdapter });
  parser.tokenizer.write(html, true);
  for (const [noscript, source] of noscripts) {
    const options = { treeAdapter: draftAdapter(draft, writer), scriptingEnabled: false };
    const context = handleOf(draft.create(draft.names.add('div'), 0, 0), 'div');
    draft.moveChildren(parse5().parseFragment(context, source, options).node, noscript);
  }
  return writer.finish('html');
}
