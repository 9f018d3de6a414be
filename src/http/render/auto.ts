import { Recent } from '../../model/recent.js';
import type { Response } from '../../model/response.js';
import { isShell, mayBeShell, type Outline, outlineOf } from './outline.js';

/** This many pages of a kind are rendered to learn whether the rest need it. */
const SAMPLES = 2;
/** A page that looks like a shell is given up on later: to be wrong about it is to lose all of it. */
const SAMPLES_OF_SHELLS = 10;
const REMEMBERED_KINDS = 5000;

/** For each sample of a kind of page, whether rendering changed it. */
type Samples = Promise<boolean>[];

/**
 * Renders only the pages that are empty without their scripts. Where the HTML leaves that in doubt, it renders the first
 * few pages of a kind, and goes by what they gained. A kind is a URL pattern together with what the HTML lacks, since
 * one pattern may serve both shells and whole pages.
 */
export class AutoRenderer {
  readonly #kinds = new Recent<Samples>(REMEMBERED_KINDS);

  /** The rendered page, or `undefined` if `plain` is whole. */
  async renderIfNeeded(plain: Response, render: () => Promise<Response>): Promise<Response | undefined> {
    const before = outlineOf(plain);
    if (before === undefined || !mayBeShell(before)) return undefined;
    const kind = `${patternOf(plain.url)} ${isShell(before)} ${before.gaps.join()}`;
    const samples = this.#kinds.get(kind) ?? [];
    const wanted = isShell(before) ? SAMPLES_OF_SHELLS : SAMPLES;
    while (samples.length >= wanted) {
      const gains = await Promise.allSettled(samples);
      if (gains.some((gain) => gain.status === 'fulfilled' && gain.value)) return render();
      if (gains.every((gain) => gain.status === 'fulfilled')) return undefined;
    }

    const rendering = render();
    const sample = rendering.then((rendered) => rendered.url !== plain.url || differs(before, outlineOf(rendered)));
    // A sample that fails tells nothing, and makes room for another.
    sample.catch(() => samples.splice(samples.indexOf(sample), 1));
    samples.push(sample);
    if (samples.length === 1) this.#kinds.set(kind, samples);
    return rendering;
  }
}

function differs(before: Outline, after: Outline | undefined): boolean {
  return after?.ownText !== before.ownText || after.targets !== before.targets || after.title !== before.title;
}

/** The host, the first folder, the depth and the names in the query. */
function patternOf(url: string): string {
  const { host, pathname, searchParams } = new URL(url);
  const folders = pathname.split('/').slice(1, -1);
  const first = folders[0]?.replaceAll(/\d+/g, '0') ?? '';
  return `${host}/${first} ${folders.length} ${[...new Set(searchParams.keys())].sort().join()}`;
}
