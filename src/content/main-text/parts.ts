import { typeOf } from '../../document/tree/names.js';
import { BIT } from '../text/hints.js';
import type { Layout } from './layout.js';
import { meaningfulHints, type PageKind } from './page-kind.js';

/** The parts of a page that its markup names. */
export interface Parts {
  /** For each element, the hints of those around it that can be believed, its own included. */
  readonly believed: Int32Array;
  readonly isOutsideMain: (node: number) => boolean;
  /** Whether an element is in an `<article>`, and the title is in another. */
  readonly inOtherArticle: (node: number) => boolean;
}

const ARTICLE = typeOf('article');
/** Hints that hold even of an element with most of the page's prose. The rest then name a layout: `with-sidebar`. */
const SURE = BIT.main | BIT.article | BIT.body | BIT.contents;
const SURE_APART_FROM_TITLE = SURE | BIT.comments | BIT.overlay | BIT.footer;

export function partsOf(layout: Layout, kind: PageKind): Parts {
  const { document, blocks, hints, prose, title } = layout;
  const meaningful = meaningfulHints(kind);
  const believed = layout.fromAbove((node, above) => {
    if (hints[node] === 0) return above;
    const isLayout = prose[node]! > prose[0]! / 2 || layout.holdsStory(node);
    return (
      above | (hints[node]! & meaningful & (isLayout ? (layout.holdsTitle(node) ? SURE : SURE_APART_FROM_TITLE) : ~0))
    );
  });
  const hasMain = blocks.some(({ holder }) => believed[holder]! & BIT.main);
  const articles = layout.fromAbove((node, above) => (document.type(node) === ARTICLE ? node : above));
  const own = title < 0 || kind === 'thread' ? 0 : articles[blocks[title]!.holder]!;
  return {
    believed,
    isOutsideMain: (node) => hasMain && !(believed[node]! & BIT.main),
    inOtherArticle: (node) => own > 0 && articles[node]! > 0 && articles[node] !== own,
  };
}
