import { isTeaserTitle, type Layout } from './layout.js';

/** The bits that say what an element is in. */
export const In = { record: 1, dated: 2, teaser: 4 } as const;

/** A record with more blocks than this is a section, even if its heading is a link. */
const MOST_TEASER_BLOCKS = 7;

/** Marks what is in a record: one of three or more siblings that are built alike, as cards, comments and posts are. */
export function recordsOf(layout: Layout): Float64Array {
  const { document, classes, count, prose } = layout;
  const shapes = new Map<number, string>();
  const siblings = new Map<string | undefined, number>();
  for (const node of layout.elements) {
    if (count[node]! < 2 || count[node] === count[document.parent(node)]) continue;
    const shape = `${document.parent(node)} ${document.type(node)} ${/[a-z_-]*/i.exec(classes[node]!.trimStart())![0]}`;
    shapes.set(node, shape);
    siblings.set(shape, (siblings.get(shape) ?? 0) + 1);
  }
  const dated = layout.sum(({ isDated }) => Number(isDated));
  const teasers = layout.sum((block) => Number(isTeaserTitle(document, block)));
  return layout.fromAbove((node, above) => {
    const isRecord = count[node]! > 1 && siblings.get(shapes.get(node))! > 2 && !layout.holdsTitle(node);
    if (!isRecord || prose[node]! > prose[0]! / 2) return above;
    const isTeaser = teasers[node]! > 0 && count[node]! <= MOST_TEASER_BLOCKS;
    return above | In.record | (dated[node] ? In.dated : 0) | (isTeaser ? In.teaser : 0);
  });
}
