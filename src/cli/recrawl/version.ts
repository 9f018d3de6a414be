import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { CrawlFlags } from '../flags/crawl-flags.js';
import { jiti } from '../on-demand.js';
import { OWN_ROOT, ownPackage } from '../own-package.js';
import { findConfig, isFile } from '../project/find.js';

/** Flags that say when to stop or what to report. No page gives other items because of them. */
const NEUTRAL_FLAGS = new Set(
  `every again retryFailed append overwrite maxRemovedShare trustLastmod maxPages maxItems maxTime
   quiet verbose logFormat stats failures report metrics`.split(/\s+/),
);
/** It also matches in comments and strings, where a file too many does no harm. */
const IMPORT = /\b(?:from|import|require)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g;

/**
 * A digest of all that the command can see of what makes a page's items: the spider's file, the config, what they
 * import, the flags and crawlpipe itself. `own` is the version that the spider gives.
 */
export function versionOf(module: URL | undefined, flags: CrawlFlags, own: unknown): string {
  const spiderFile = module && fileURLToPath(module);
  const given = Object.entries(flags)
    .filter(([name]) => !NEUTRAL_FLAGS.has(name))
    .toSorted(([a], [b]) => (a < b ? -1 : 1));
  const hash = createHash('sha256').update(
    JSON.stringify([ownPackage().version, own, given], (_, value: unknown) =>
      value instanceof RegExp ? String(value) : value,
    ),
  );
  const roots = [spiderFile, findConfig(flags.config), spiderFile && findConfig(flags.config, dirname(spiderFile))];
  for (const text of sourcesOf(roots.filter((file) => file !== undefined))) hash.update(`${text.length} ${text}`);
  return hash.digest('hex');
}

/** The text of these files and of all that they import. Of an installed package, only its entry file counts. */
function* sourcesOf(roots: readonly string[]): Generator<string> {
  if (roots.length === 0) return;
  const resolver = jiti().createJiti(import.meta.url, { fsCache: false });
  const isLocal = (file: string): boolean =>
    !file.includes(`${sep}node_modules${sep}`) && !file.startsWith(`${OWN_ROOT}${sep}dist${sep}`);
  // The loader's cache has the modules whose names are worked out as the program runs.
  const files = new Set([
    ...roots,
    ...Object.keys(createRequire(import.meta.url).cache)
      .filter(isLocal)
      .toSorted(),
  ]);
  for (const file of files) {
    const text = readFileSync(file, 'utf8');
    yield text;
    if (!isLocal(file) && !roots.includes(file)) continue;
    for (const [, name] of text.matchAll(IMPORT)) {
      const url = resolver.esmResolve(name!, { parentURL: pathToFileURL(file), try: true });
      if (url?.startsWith('file:') && isFile(fileURLToPath(url)) && !/^crawlpipe(?:\/|$)/.test(name!))
        files.add(fileURLToPath(url));
    }
  }
}
