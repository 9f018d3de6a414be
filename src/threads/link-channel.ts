// Nearly all of a page's links are ones that earlier pages had too. So a URL crosses between two threads once, and
// after that its number does. Messages must be read in the order in which they were written.
import type { LinkGroup } from '../model/link-group.js';
import { decodeRequest, encodeRequest } from '../stores/request-codec.js';
import type { LinksMessage, UrlsMessage } from './messages.js';

const MOST_CHARACTERS = 2 * 2 ** 20;
const START_OVER = -1;

export class LinkWriter {
  readonly #numbers = new Map<string, number>();
  #characters = 0;

  write(links: readonly LinkGroup[]): LinksMessage {
    return links.map(({ template, urls }) => [encodeRequest({ request: template }), this.#writeUrls(urls)]);
  }

  #writeUrls(urls: readonly string[]): UrlsMessage {
    const numbers = this.#numbers;
    const message: UrlsMessage = [];
    for (const url of urls) {
      const known = numbers.get(url);
      message.push(known ?? url);
      if (known !== undefined) continue;
      numbers.set(url, numbers.size);
      this.#characters += url.length;
      if (this.#characters <= MOST_CHARACTERS) continue;
      numbers.clear();
      this.#characters = 0;
      message.push(START_OVER);
    }
    return message;
  }
}

export class LinkReader {
  #known: string[] = [];

  read(groups: LinksMessage): LinkGroup[] {
    return groups.map(([template, urls]) => ({
      template: decodeRequest(template).request,
      urls: this.#readUrls(urls),
    }));
  }

  #readUrls(message: UrlsMessage): string[] {
    const urls: string[] = [];
    for (const entry of message) {
      if (entry === START_OVER) this.#known = [];
      else urls.push(typeof entry === 'number' ? this.#known[entry]! : entry);
      if (typeof entry === 'string') this.#known.push(entry);
    }
    return urls;
  }
}
