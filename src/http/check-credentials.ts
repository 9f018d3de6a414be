import type { FetchOptions } from '../model/fetch-options.js';
import type { Request } from '../model/request.js';
import { OneSite } from '../url/one-site.js';
import { hasCredentials } from './credentials.js';

/**
 * Rejects if a list of start URLs would take the credentials in `options` to several sites. A crawl checks that as it
 * reads the list, when the first site may have had them; this reads all of it first, and only if there are any.
 *
 * @example
 * await checkCredentials(options, () => readStartUrls('urls.csv'));
 */
export async function checkCredentials(
  options: FetchOptions,
  list: () => AsyncIterable<string | Request>,
): Promise<void> {
  if (options.credentialsFor !== undefined || !hasCredentials(options)) return;
  const oneSite = new OneSite();
  for await (const target of list()) oneSite.check(typeof target === 'string' ? new URL(target).href : target.url);
}
