import type { Layout } from './layout.js';
import { shapeOf } from './likeness.js';

/** The bits that say what an element is in. */
export const In = { record: 1, dated: 2, teaser: 4 } as const;

/** A record with more blocks than this is a section, even if its heading is a link. */
const MOST_TEASER_BLOCKS = 7;

/** Marks what is in a record: one of three or more siblings that are built alike, as cards, comments and posts are. */
export function recordsOf(layout: Layout): Int32Array {
  const { document, count, prose, teasers } = layout;
  const siblings = new Map<number, number>();
  const shapes = layout.fromAbove((node) => {
    if (count[node]! < 2 || count[node] === count[document.parent(node)]) return 0;
    const shape = shapeOf(document, node);
    siblings.set(shape, (siblings.get(shape) ?? 0) + 1);
    return shape;
  });
  const dated = layout.sum(({ isDated }) => Number(isDated));
  return layout.fromAbove((node, above) => {
    const isRecord = shapes[node] !== 0 && siblings.get(shapes[node]!)! > 2 && !layout.holdsTitle(node);
    if (!isRecord || prose[node]! > prose[0]! / 2) return above;
    const isTeaser = teasers[node]! > 0 && count[node]! <= MOST_TEASER_BLOCKS;
    return above | In.record | (dated[node] ? In.dated : 0) | (isTeaser ? In.teaser : 0);
  });
}
