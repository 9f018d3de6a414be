import { duration, number } from '../text.js';
import { type Markup, markup } from './html.js';

/** The totals at one moment of a run. */
export interface Sample {
  elapsedMs: number;
  pages: number;
  items: number;
}

const PLOT = { left: 56, top: 12, width: 930, height: 190 };
const MIN_STEPS = 10;
const MIN_PAGES_A_STEP = 8;
const TICKS = [0, 0.25, 0.5, 0.75, 1];

/** Pages and items a second, as steps: each is the mean between two samples. */
export function throughputChart(all: readonly Sample[]): Markup | undefined {
  const samples = thinned(all);
  const steps = samples.slice(1).map((to, index) => ({ from: samples[index]!, to }));
  if (steps.length === 0) return undefined;
  const rateOf = ({ from, to }: (typeof steps)[number], key: 'pages' | 'items'): number =>
    ((to[key] - from[key]) * 1000) / Math.max(to.elapsedMs - from.elapsedMs, 1);
  const top = roundUp(Math.max(...steps.flatMap((step) => [rateOf(step, 'pages'), rateOf(step, 'items')])));
  const endMs = Math.max(samples.at(-1)!.elapsedMs, 1);
  const x = (ms: number): string => (PLOT.left + (ms / endMs) * PLOT.width).toFixed(1);
  const y = (rate: number): string => (PLOT.top + (1 - rate / top) * PLOT.height).toFixed(1);

  const lines = (['pages', 'items'] as const).map((key) => {
    const points = steps.map((step) =>
      [step.from, step.to].map(({ elapsedMs }) => `${x(elapsedMs)},${y(rateOf(step, key))}`),
    );
    return markup`<polyline class="${key}" points="${points.flat().join(' ')}"/>`;
  });
  const grid = TICKS.map(
    (share) => markup`<line x1="${x(0)}" x2="${x(endMs)}" y1="${y(share * top)}" y2="${y(share * top)}"/>
<text x="${PLOT.left - 8}" y="${y(share * top)}" dy="4" text-anchor="end">${number(share * top)}</text>
<text x="${x(share * endMs)}" y="${y(0)}" dy="20" text-anchor="${share === 1 ? 'end' : 'middle'}">${duration(share * endMs)}</text>`,
  );
  return markup`<p class="legend"><span class="pages">pages a second</span> <span class="items">items a second</span></p>
<svg viewBox="0 0 1000 230" role="img" aria-label="Pages and items a second over time">${grid}${lines}</svg>`;
}

/** Steps that hold only a page or two would show the clock's ticks, not the crawl's pace. */
function thinned(samples: readonly Sample[]): readonly Sample[] {
  const pages = (samples.at(-1)?.pages ?? 0) - (samples[0]?.pages ?? 0);
  const stride = Math.ceil(samples.length / Math.max(pages / MIN_PAGES_A_STEP, MIN_STEPS));
  const last = samples.length - 1;
  return samples.filter(
    (_sample, index) => index === 0 || (index >= stride && (last - index) % stride === 0) || index === last,
  );
}

/** A top for the axis whose quarters are round, whole numbers. */
function roundUp(value: number): number {
  const quarter = Math.max(value / 4, 1);
  const unit = 10 ** Math.floor(Math.log10(quarter));
  return 4 * Math.ceil(quarter / unit) * unit;
}
