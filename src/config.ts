import { checkCrawlOptions, type CrawlOptions } from './spider/options.js';

/**
 * Checks and types the settings in `crawlpipe.config.ts`. The command gives them to every crawl in the project;
 * a spider's own settings, and flags, win.
 *
 * @example
 * export default defineConfig({ perHost: 4, userAgent: 'blog-bot (me@example.com)' });
 */
export function defineConfig(config: CrawlOptions): CrawlOptions {
  checkCrawlOptions(config, 'The config');
  return config;
}
