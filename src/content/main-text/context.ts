import { isHeading } from '../text/blocks.js';
import { CLUTTER } from '../text/hints.js';
import { byStyle, largest, type Layout } from './layout.js';
import { meaningfulHints, type PageKind } from './page-kind.js';

/** An element with less of the likely text than this is not taken for its container. */
const LEAST_SHARE = 0.04;
/** A block's sway over its neighbours falls to a third across this many bytes. */
const REACH = 150;

/** Where the main text seems to be, once each block has a first chance of belonging to it. */
export class Context {
  /** For each element, the chance that it is the text's container or lies in it. */
  readonly inContainer: Float64Array;
  /** For each element, the hints of those around it that hold less than half of the likeliest container's text. */
  readonly innerHints: Float64Array;
  readonly #layout: Layout;
  readonly #kind: PageKind;
  readonly #chances: readonly number[];
  readonly #likely: Float64Array;
  readonly #container: number;

  constructor(layout: Layout, kind: PageKind, chances: readonly number[]) {
    const { document, size, hints } = layout;
    const likely = layout.sum((block, index) => block.size * chances[index]!);
    // A good container has most of the likely text, and little else.
    const merits = new Float64Array(document.size);
    let [allMerit, container] = [0, 0];
    for (const node of [0, ...layout.elements]) {
      const share = likely[node]! / likely[0]!;
      if (share < LEAST_SHARE || (node > 0 && size[node] === size[document.parent(node)])) continue;
      allMerit += merits[node] = share ** 2 * Math.exp((3 * likely[node]!) / size[node]!);
      if (merits[node] > merits[container]!) container = node;
    }
    this.inContainer = layout.fromAbove((node, above) => above + merits[node]! / allMerit, merits[0]! / allMerit);
    const meaningful = meaningfulHints(kind);
    this.innerHints = layout.fromAbove((node, above) =>
      likely[node]! < likely[container]! / 2 && !layout.holdsStory(node) ? above | (hints[node]! & meaningful) : above,
    );
    this.#layout = layout;
    this.#kind = kind;
    this.#chances = chances;
    this.#likely = likely;
    this.#container = container;
  }

  /** What a block's surroundings say of it. */
  signals() {
    const [layout, chances, likely] = [this.#layout, this.#chances, this.#likely];
    const { document, blocks, parents, size } = layout;
    const purity = likely[this.#container]! / size[this.#container]!;
    const styles = byStyle(layout, (block, index) => block.size * chances[index]!);
    const mostOfAStyle = largest(styles);
    /** Near 1 if one style has all the text, as in news. Whatever differs from it is then suspect. */
    const uniformity = Math.min(1, mostOfAStyle / likely[0]!) ** 2 * (this.#kind === 'thread' ? 0.5 : 1);
    const [before, after] = [this.#trail([...blocks.keys()]), this.#trail([...blocks.keys()].reverse())];

    let likelyAbove = 0;
    return blocks.map((block, index) => {
      const [inContainer, parent] = [this.inContainer[block.holder]!, parents[index]!];
      likelyAbove += block.size * chances[index]!;
      return {
        firstChance: chances[index]!,
        inContainer,
        inContainerOfArticle: this.#kind === 'article' ? inContainer : 0,
        outsideCleanContainer: (1 - inContainer) * purity,
        isChildOfContainer: Number(parent === this.#container),
        opensContainer: likelyAbove < likely[0]! / 20 ? inContainer : 0,
        parentChance: likely[parent]! / size[parent]!,
        chanceBefore: before[index]!,
        chanceAfter: after[index]!,
        headsLikelyText: isHeading(document.type(block.element)) ? (chances[index + 1] ?? 0) : 0,
        uniformity,
        oddStyle: uniformity * (1 - styles[block.style]! / mostOfAStyle),
        oddClutter: this.innerHints[block.holder]! & CLUTTER ? uniformity : 0,
      };
    });
  }

  /** For each block, the mean chance of the text that comes just ahead of it in `order`. */
  #trail(order: readonly number[]): Float64Array {
    const trail = new Float64Array(order.length);
    let mean = 0;
    for (const index of order) {
      trail[index] = mean;
      const kept = Math.exp(-(this.#layout.blocks[index]!.size + 20) / REACH);
      mean = mean * kept + this.#chances[index]! * (1 - kept);
    }
    return trail;
  }
}
