import type { Document } from '../../document/document.js';
import { htmlDocumentOf } from '../../document/of-response.js';
import { collapseSpace, readableText } from '../../document/readable-text.js';
import { typeSet } from '../../document/tree/names.js';
import type { Response } from '../../model/response.js';

const isUnseen = typeSet('script style template noscript noframes svg title');
const isFrameOfPage = typeSet('nav header footer aside');
const isContainer = typeSet('div main section article ul ol table tbody');
const isTarget = typeSet('a img');
const SCRIPT_TYPE = /^\s*$|module|(?:java|ecma)script|babel/i;
/** What a page shows until its scripts have run. */
const PLACEHOLDER =
  /^(?:[\s.…]*|(?:loading|please wait|正在加载|(?:数据)?加载中|載入中|请稍[候后等]|読み込み中)[^]{0,30})$/i;
const ASKS_FOR_SCRIPTS = /^[^]{0,80}javascript[^]{0,80}$/i;
/** The names of the elements that apps draw themselves into. */
const MOUNT = /^_*(?:root|app|next|nuxt|main|content|page|list|results?|products?|items)$|[-_](?:root|app|list)$/i;
/** A page with less text of its own than this may be waiting for more. */
const LITTLE_TEXT = 200;
const MAX_GAPS = 4;
/** An element with more nodes than this is not empty, whatever they are. */
const MAX_PLACEHOLDER_NODES = 60;

/** What a page's HTML shows, as far as it tells whether scripts have yet to draw it. */
export interface Outline {
  readonly hasScripts: boolean;
  /** Outside menus, headers and footers. */
  readonly ownText: string;
  /** How many links and images there are. */
  readonly targets: number;
  readonly title: string;
  /** The names of the first few containers that are empty. */
  readonly gaps: readonly string[];
}

/** `undefined` for what is not HTML, or is past the parser's limits. */
export function outlineOf(response: Response): Outline | undefined {
  try {
    const document = htmlDocumentOf(response);
    return document && outline(document);
  } catch {
    return undefined;
  }
}

/** Whether a page is surely a shell: it has scripts, and nothing to read but a placeholder. */
export function isShell({ hasScripts, ownText, gaps, targets }: Outline): boolean {
  if (!hasScripts) return false;
  if (gaps.some((gap) => MOUNT.test(gap)) && ownText.length < LITTLE_TEXT / 4) return true;
  return (targets === 0 || gaps.length > 0) && (isPlaceholder(ownText) || ASKS_FOR_SCRIPTS.test(ownText));
}

/** Whether only running a page's scripts can tell if it is a shell. */
export function mayBeShell({ hasScripts, ownText, gaps }: Outline): boolean {
  return hasScripts && (ownText.length < LITTLE_TEXT || gaps.some((gap) => MOUNT.test(gap)));
}

function outline(document: Document): Outline {
  const texts: string[] = [];
  const gaps: string[] = [];
  let [hasScripts, targets, title, frameEnd] = [false, 0, '', 0];
  for (let node = 1; node < document.size; node++) {
    const type = document.type(node);
    if (isUnseen(type)) {
      const name = document.name(node);
      hasScripts ||= name === 'script' && SCRIPT_TYPE.test(document.attribute(node, 'type') ?? '');
      if (name === 'title') title ||= document.text(node);
      node = document.end(node) - 1;
    } else if (isTarget(type)) targets++;
    else if (node < frameEnd) continue;
    else if (isFrameOfPage(type)) frameEnd = document.end(node);
    else if (document.isText(node)) texts.push(document.text(node));
    else {
      const gap = gapAt(document, node);
      if (gap !== undefined && (gaps.length < MAX_GAPS || MOUNT.test(gap))) gaps.push(gap);
    }
  }
  return { hasScripts, ownText: collapseSpace(texts.join('')), targets, title, gaps: gaps.slice(0, 2 * MAX_GAPS) };
}

/** The name of a container or a custom element that holds no more than a placeholder. */
function gapAt(document: Document, node: number): string | undefined {
  const tag = document.name(node);
  const isNamed = tag === 'main' || tag.includes('-');
  const name = isNamed ? tag : isContainer(document.type(node)) ? document.attribute(node, 'id') : undefined;
  if (name === undefined || document.end(node) - node > MAX_PLACEHOLDER_NODES) return undefined;
  const text = readableText(document, node);
  const hasTarget = (): boolean => {
    for (let inner = node; inner < document.end(node); inner++) if (isTarget(document.type(inner))) return true;
    return false;
  };
  return isPlaceholder(text) && (text !== '' || !hasTarget()) ? name.replaceAll(/\d+/g, '0') : undefined;
}

function isPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}
