import { ownPackage } from '../own-package.js';
import { dockerfile } from './dockerfile.js';
import { TEST_FILES } from './tests.js';

const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** The files of a new project, by path. `source` is what its package.json asks for as crawlpipe. */
export function projectFiles(name: string, source: string): Record<string, string> {
  const { typescript, vitest, zod } = ownPackage().devDependencies ?? {};
  return {
    'package.json': json({
      name,
      private: true,
      type: 'module',
      scripts: { check: 'tsc', test: 'vitest run', record: 'crawlpipe crawl blog --cache test/recorded/blog' },
      dependencies: { crawlpipe: source, zod },
      devDependencies: { typescript, vitest },
    }),
    'tsconfig.json': json({
      compilerOptions: {
        target: 'es2023',
        module: 'nodenext',
        strict: true,
        noEmit: true,
        allowImportingTsExtensions: true,
        skipLibCheck: true,
      },
    }),
    '.gitignore': 'node_modules\n.cache\njobs\noutput\n',
    'crawlpipe.config.ts': CONFIG,
    'items.ts': ITEMS,
    'stages.ts': STAGES,
    'spiders/blog.ts': SPIDER,
    ...TEST_FILES,
    Dockerfile: dockerfile(name, source),
    '.dockerignore': '.git\n.cache\n.env*\nnode_modules\njobs\noutput\ntest\n',
  };
}

const CONFIG = `import { defineConfig } from 'crawlpipe';

// Settings for every crawl in this project. A spider's own settings win over these, and flags win over both.
export default defineConfig({
  perHost: 4,
  stripParams: ['utm_*'],
});
`;

const ITEMS = `import { z } from 'zod';

// Gives the spider's items their type, and checks each one as it is crawled.
export const Post = z.object({
  url: z.url(),
  title: z.string().min(1),
  published: z.date().optional(),
  tags: z.array(z.string()),
});

export type Post = z.infer<typeof Post>;
`;

const STAGES = `import { drop } from 'crawlpipe';
import type { Post } from './items.ts';

// An item stage returns the item to keep, a list of items, or drop(reason).
export function tidy(post: Post) {
  if (/^draft\\b/i.test(post.title)) return drop('draft');
  return { ...post, tags: [...new Set(post.tags.map((tag) => tag.toLowerCase()))] };
}
`;

const SPIDER = `import { defineSpider, parseDate } from 'crawlpipe';
import { Post } from '../items.ts';
import { tidy } from '../stages.ts';

export default defineSpider({
  name: 'blog',
  // The demo blog that comes with crawlpipe's source (npm run demo). Put your own site here.
  startUrls: ['http://127.0.0.1:8780/'],
  schema: Post,

  // The first rule that matches a link takes it. One without a callback only follows.
  rules: [{ allow: /\\/page\\/\\d+/ }, { restrictCss: '.post h2', callback: 'post' }],

  callbacks: {
    *post(page) {
      yield {
        url: page.url,
        title: page.text('h1') ?? '',
        published: parseDate(page.css('time').attr('datetime') ?? ''),
        tags: page.css('.tag::text').getAll(),
      };
    },
  },

  settings: {
    itemStages: [tidy],
    // Runs the callbacks on every core, as --parallel does. Each thread then has its own copy of this module's variables.
    // parallel: import.meta.url,
  },
});
`;
