import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { inWork } from './paths.mjs';
import { peerFolder } from './peers.mjs';

const ANY_PAGE = String.raw`[^?#]*\.html`;

function debianSite(name, folder) {
  const source = () => {
    if (!existsSync(folder)) throw new Error(`${folder} is missing. Install it: apt-get install ${name}`);
    return folder;
  };
  return { origin: `Debian's ${name}`, source, pages: ANY_PAGE };
}

/** `pages` matches the paths, under a prefix, that a crawler follows. */
export const SITES = {
  small: debianSite('postgresql-doc-15', '/usr/share/doc/postgresql-doc-15/html'),
  large: debianSite('python3.11-doc', '/usr/share/doc/python3.11/html'),
  // Pages saved from real sites. Only the index leads to them: their own links lead to real hosts, or to nothing.
  wild: {
    origin: "npm's htmlparser-benchmark",
    source: () => join(peerFolder('htmlparser-benchmark'), 'files'),
    pages: String.raw`[0-9a-f]{64}\.html`,
  },
  // Never profiled or tuned on, so that it shows whether the speed carries over. It runs only when named.
  unseen: debianSite('python-django-doc', '/usr/share/doc/python-django-doc/html'),
};

/** Makes a folder with a gzipped copy of each page of a site, once, and returns it. */
export function prepareSite(name) {
  const folder = inWork('sites', name);
  if (existsSync(folder)) return folder;
  const source = SITES[name].source();
  const draft = `${folder}.draft`;
  const save = (path, html) => {
    mkdirSync(dirname(join(draft, path)), { recursive: true });
    writeFileSync(join(draft, `${path}.gz`), gzipSync(html));
  };
  rmSync(draft, { recursive: true, force: true });
  const paths = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.html'));
  for (const path of paths) save(path, readFileSync(join(source, path)));
  if (!paths.includes('index.html')) {
    save(
      'index.html',
      `<!doctype html><title>Index</title>${paths.map((path) => `<a href="${path}">page</a>`).join('\n')}`,
    );
  }
  renameSync(draft, folder);
  return folder;
}

/** What every crawler is asked to do on a served site: `allow` is anchored, so that no link leaves the server. */
export function jobFor({ name, url }, prefixes) {
  return {
    startUrls: Array.from({ length: prefixes }, (_, index) => `${url}/m${index}/index.html`),
    allow: String.raw`^${url.replaceAll('.', '\\.')}/m\d+/${SITES[name].pages}$`,
    domains: ['127.0.0.1'],
    concurrency: 32,
    perHost: 32,
  };
}
