import { parseJsonBody, startsLikeJson } from '../../content/json.js';
import { contentOf } from '../../document/content.js';
import { PageError } from '../../model/errors.js';
import type { Request } from '../../model/request.js';
import type { FetchedJson, Response } from '../../model/response.js';
import { isSameSite } from '../cookie-jars.js';
import { PASSING_FAILURES } from '../failures.js';
import { isPassingStatus } from '../middleware/retries.js';

const DATA_TYPES = ['xhr', 'fetch', 'script'];

/** What came of the requests with which a page draws itself. */
export class PageData {
  readonly json: FetchedJson[] = [];
  readonly #pageUrl: string;
  /** Why each request to the page's own site failed, unless it succeeded later. */
  readonly #failures = new Map<string, string>();
  #bytesLeft: number;

  constructor(pageUrl: string, maxBytes: number) {
    this.#pageUrl = pageUrl;
    this.#bytesLeft = maxBytes;
  }

  /** What the page lacks of its own site's scripts and data, and might get on another try. */
  get missing(): string | undefined {
    return this.#failures.values().next().value;
  }

  /** False if the answer is JSON for which there is no room. */
  add(request: Request, type: string, outcome: Response | PageError): boolean {
    if (!DATA_TYPES.includes(type)) return true;
    // A script that is given up on is another origin's, and would hold up every try as long.
    const isGivenUp = type === 'script' && outcome instanceof PageError && outcome.code === 'timeout';
    const why = isGivenUp ? undefined : passingTrouble(outcome);
    const key = `${request.method} ${request.url}`;
    if (why === undefined) this.#failures.delete(key);
    else if (isSameSite(request.url, this.#pageUrl)) this.#failures.set(key, `${request.url}: ${why}`);

    const data = outcome instanceof PageError ? undefined : jsonIn(outcome);
    if (outcome instanceof PageError || data === undefined) return true;
    if ((this.#bytesLeft -= outcome.body.length) < 0) return false;
    this.json.push({ url: outcome.url, method: request.method, status: outcome.status, data });
    return true;
  }
}

function passingTrouble(outcome: Response | PageError): string | undefined {
  if (outcome instanceof PageError) return PASSING_FAILURES.has(outcome.code) ? outcome.message : undefined;
  return isPassingStatus(outcome.status) ? `the server answered ${outcome.status}` : undefined;
}

/** Servers label JSON as anything, so the body decides. */
function jsonIn(response: Response): unknown {
  if (!startsLikeJson(response.body.toString('utf8', 0, 200))) return undefined;
  try {
    return parseJsonBody(contentOf(response).text());
  } catch {
    return undefined;
  }
}
