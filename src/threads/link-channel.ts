// Nearly all of a page's links are ones that earlier pages had too. So a URL crosses between two threads once, and
// after that its number does. Messages must be read in the order in which they were written.
import type { LinkGroup } from '../model/link-group.js';
import { decodeRequest, encodeRequest } from '../stores/request-codec.js';
import type { LinksMessage } from './messages.js';

const MOST_URLS = 25_000;

export class LinkWriter {
  readonly #numbers = new Map<string, number>();

  write(links: readonly LinkGroup[]): LinksMessage {
    const numbers = this.#numbers;
    const startsOver = numbers.size > MOST_URLS;
    if (startsOver) numbers.clear();
    const newUrls: string[] = [];
    const numberOf = (url: string): number => {
      const known = numbers.get(url);
      if (known !== undefined) return known;
      newUrls.push(url);
      return numbers.set(url, numbers.size).size - 1;
    };
    return {
      startsOver,
      newUrls,
      groups: links.map((group) => [encodeRequest({ request: group.template }), group.urls.map(numberOf)]),
    };
  }
}

export class LinkReader {
  #urls: string[] = [];

  read({ startsOver, newUrls, groups }: LinksMessage): LinkGroup[] {
    const urls = startsOver ? (this.#urls = []) : this.#urls;
    for (const url of newUrls) urls.push(url);
    return groups.map(([template, numbers]) => ({
      template: decodeRequest(template).request,
      urls: numbers.map((number) => urls[number]!),
    }));
  }
}
