import { isHeading } from '../text/blocks.js';
import { CLUTTER } from '../text/hints.js';
import { byStyle, largest, type Layout } from './layout.js';
import type { Odds, Weights } from './odds.js';
import { meaningfulHints, type PageKind } from './page-kind.js';

/** An element with less of the likely text than this is not taken for its container. */
const LEAST_SHARE = 0.04;
/** A block's sway over its neighbours falls to a third across this many bytes. */
const REACH = 150;

/** Where the main text seems to be, once each block has a first chance of belonging to it. */
export class Context {
  /** The chance that an element is the text's container or lies in it. */
  readonly inContainer: (node: number) => number;
  /** For each element, the hints of those around it that hold less than half of the likeliest container's text. */
  readonly innerHints: Int32Array;
  readonly #layout: Layout;
  readonly #kind: PageKind;
  readonly #chances: Float64Array;
  readonly #likely: Float32Array;
  readonly #container: number;

  constructor(layout: Layout, kind: PageKind, chances: Float64Array) {
    const { hints } = layout;
    const likely = layout.sum((block, index) => block.size * chances[index]!);
    const { container, inContainer } = containerOf(layout, likely);
    this.inContainer = inContainer;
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
  weigh(w: Weights['context'], odds: Odds): void {
    const [layout, chances, likely] = [this.#layout, this.#chances, this.#likely];
    const { document, blocks, parents, size } = layout;
    const purity = likely[this.#container]! / size[this.#container]!;
    const styles = byStyle(layout, (block, index) => block.size * chances[index]!);
    const mostOfAStyle = largest(styles);
    /** Near 1 if one style has all the text, as in news. Whatever differs from it is then suspect. */
    const uniformity = Math.min(1, mostOfAStyle / likely[0]!) ** 2 * (this.#kind === 'thread' ? 0.5 : 1);
    const [before, after] = [this.#trail(1), this.#trail(-1)];

    let likelyAbove = 0;
    blocks.forEach((block, index) => {
      const inContainer = this.inContainer(block.holder);
      const parent = parents[index]!;
      likelyAbove += block.size * chances[index]!;
      odds.index = index;
      odds.add(w.firstChance, chances[index]!);
      odds.add(w.inContainer, inContainer);
      odds.add(w.inContainerOfArticle, this.#kind === 'article' ? inContainer : 0);
      odds.add(w.outsideCleanContainer, (1 - inContainer) * purity);
      odds.addIf(w.isChildOfContainer, parent === this.#container);
      odds.add(w.opensContainer, likelyAbove < likely[0]! / 20 ? inContainer : 0);
      odds.add(w.parentChance, likely[parent]! / size[parent]!);
      odds.add(w.chanceBefore, before[index]!);
      odds.add(w.chanceAfter, after[index]!);
      odds.add(w.headsLikelyText, isHeading(document.type(block.element)) ? (chances[index + 1] ?? 0) : 0);
      odds.add(w.uniformity, uniformity);
      odds.add(w.oddStyle, uniformity * (1 - styles[block.style]! / mostOfAStyle));
      odds.add(w.oddClutter, this.innerHints[block.holder]! & CLUTTER ? uniformity : 0);
    });
  }

  /** For each block, the mean chance of the text just ahead of it; with a `step` of -1, just after it. */
  #trail(step: 1 | -1): Float64Array {
    const { blocks } = this.#layout;
    const trail = new Float64Array(blocks.length);
    let mean = 0;
    for (let index = step > 0 ? 0 : blocks.length - 1; index >= 0 && index < blocks.length; index += step) {
      trail[index] = mean;
      const kept = Math.exp(-(blocks[index]!.size + 20) / REACH);
      mean = mean * kept + this.#chances[index]! * (1 - kept);
    }
    return trail;
  }
}

/** A good container has most of the likely text, and little else. */
function containerOf({ document, elements, size }: Layout, likely: Float32Array) {
  const merits = new Float32Array(document.size);
  let allMerit = (merits[0] = Math.exp((3 * likely[0]!) / size[0]!));
  let best = allMerit;
  let container = 0;
  for (let at = 0; at < elements.length; at++) {
    const node = elements[at]!;
    const share = likely[node]! / likely[0]!;
    const isCandidate = share >= LEAST_SHARE && size[node] !== size[document.parent(node)];
    const merit = isCandidate ? share ** 2 * Math.exp((3 * likely[node]!) / size[node]!) : 0;
    merits[node] = merits[document.parent(node)]! + merit;
    allMerit += merit;
    if (merit <= best) continue;
    best = merit;
    container = node;
  }
  return { container, inContainer: (node: number): number => merits[node]! / allMerit };
}
