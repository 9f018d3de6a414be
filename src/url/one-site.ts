import { usageError } from '../model/errors.js';
import { hostOf } from './parts.js';

/** Refuses a list of start URLs that would take the crawl's credentials to more than one site. */
export class OneSite {
  #site: string | undefined;

  check(url: string): void {
    const site = hostOf(url).replace(/^www\./, '');
    if (site === (this.#site ??= site)) return;
    throw usageError(
      `The start URLs are on several sites (${this.#site}, ${site}), and the crawl has credentials. ` +
        "Name the host that gets them with credentialsFor (--credentials-for HOST), or give '*' for all of them.",
    );
  }
}
