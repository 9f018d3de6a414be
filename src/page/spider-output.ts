import type { StandardSchemaV1 } from '@standard-schema/spec';
import { policyFor, type ReferrerPolicies } from '../document/referrer-policies.js';
import type { Failure } from '../model/errors.js';
import { describeKind, isPlainObject } from '../model/json.js';
import { addLink, type LinkGroup } from '../model/link-group.js';
import { sizeOf } from '../model/memory.js';
import { Request } from '../model/request.js';
import { Directive } from '../spider/directive.js';
import type { Page } from '../spider/page.js';
import { checkNames, type Spider } from '../spider/spider.js';
import type { Evidence, Inspector } from '../traps/evidence.js';
import { isItemInstance, isList } from './callback-values.js';
import { checkOutputSize, TooMuchOutput } from './output-limit.js';

/** A link's URL, and its share of the queue's work until it is committed. */
const LINK_BYTES = 200;
const CHECK_EVERY_BYTES = 2 * 2 ** 20;
/** After this many items, only one in as many is measured. */
const SAMPLE = 8;

/** What item stages need of a page once its body and tree are gone. */
export interface LinkBase {
  readonly url: string;
  readonly encoding: string;
  readonly policies: ReferrerPolicies | undefined;
}

/** What came of one page. */
export interface PageOutput {
  readonly items: object[];
  /** Each item's place in the callback's output. Missing when that is its index, as no item was invalid. */
  readonly places: number[] | undefined;
  readonly links: LinkGroup[];
  readonly failures: Failure[];
  readonly directive: Pick<Directive, 'kind' | 'reason'> | undefined;
  readonly thrown: { readonly error: unknown } | undefined;
  readonly base: LinkBase | undefined;
  /** What it shows of traps, if it is HTML. */
  readonly evidence: Evidence | undefined;
  /** Why it is a refusal that came as a normal page, if it is. It has then reached no callback. */
  readonly blocked: string | undefined;
  /** An estimate of the memory that the items and links take. */
  readonly bytes: number;
}

/** A page's output. It is filled as the callback yields, so it keeps what came before a throw. */
export class SpiderOutput implements PageOutput {
  items: object[] = [];
  places: number[] | undefined;
  links: LinkGroup[] = [];
  readonly failures: Failure[] = [];
  directive: Directive | undefined;
  thrown: PageOutput['thrown'];
  base: LinkBase | undefined;
  evidence: Evidence | undefined;
  blocked: string | undefined;
  bytes = 0;
  readonly #spider: Spider<unknown>;
  readonly #page: Page;
  #values = 0;
  #itemBytes = 0;
  /** The items that it had at the first check of its size. */
  #firstItems: number | undefined;
  #checkAtBytes = CHECK_EVERY_BYTES;

  constructor(spider: Spider<unknown>, page: Page) {
    this.#spider = spider;
    this.#page = page;
  }

  /** Takes a value that a callback gave, or a list of them. */
  take(value: unknown): void {
    if (value instanceof Request) this.#takeRequest(value as Request);
    else if (value instanceof Directive) this.directive = value;
    else if (isPlainObject(value)) this.#takeItem({ ...value });
    else if (isList(value)) this.#takeAll(value);
    else if (isItemInstance(value)) this.#takeItem(value);
    else if (value !== undefined && value !== null) {
      throw new TypeError(
        `A callback must give items (objects), requests, retry() or stop(), not ${describeKind(value)}.`,
      );
    }
  }

  /** Takes links that are known to be sound. */
  takeLinks(group: LinkGroup): void {
    this.links.push(group);
    this.bytes += group.urls.length * LINK_BYTES;
  }

  /** Notes what the spider's code threw. Of a callback with no end only the first items are kept, and no request. */
  fail(error: unknown): void {
    this.thrown ??= { error };
    if (!(error instanceof TooMuchOutput)) return;
    this.items.length = this.#firstItems!;
    this.links = this.links.filter(({ template }) => template.source === 'rule');
    this.bytes = CHECK_EVERY_BYTES;
  }

  /** Keeps what item stages need to resolve and fetch the page's links. */
  noteBase(): void {
    const page = this.#page;
    if (page.error !== undefined || (!page.isHtml && !page.isXml)) return;
    this.base = { url: page.document.baseUrl, encoding: page.encoding, policies: page.referrerPolicies };
  }

  /** To be called once it has all the page's links. */
  noteEvidence(inspector: Inspector): void {
    const page = this.#page;
    if (page.error !== undefined || !page.isHtml) return;
    const [first] = this.links;
    const isOneGroup = this.links.length === 1 && first!.template.source === 'rule';
    const found = isOneGroup
      ? first!.urls
      : this.links.flatMap(({ template, urls }) => (template.source === 'rule' ? urls : []));
    this.evidence = inspector.inspect(page.document, found, page.depth === 0, page.response.request.headers);
  }

  /** Replaces each item by the schema's output for it, or turns it into a failure. */
  async validate(schema: StandardSchemaV1): Promise<void> {
    const given = this.items.splice(0);
    const places: number[] = [];
    for (const [place, item] of given.entries()) {
      const result = await schema['~standard'].validate(item);
      if (result.issues === undefined) {
        this.items.push(result.value as object);
        places.push(place);
      } else {
        this.failures.push(invalidItem(this.#page.url, result.issues));
        this.places = places;
      }
    }
  }

  #takeAll(values: Iterable<unknown>): void {
    for (const value of values) {
      this.take(value);
      if (this.directive !== undefined) return;
    }
  }

  #takeItem(item: object): void {
    const count = this.items.push(item);
    if (count <= SAMPLE || count % SAMPLE === 0) this.#itemBytes = sizeOf(item);
    this.#grow(this.#itemBytes);
  }

  #takeRequest(request: Request): void {
    checkNames(this.#spider, request);
    const page = this.#page;
    // A copy of the page's own request must not inherit its tries.
    let link = request.attempt > 0 ? request.with({ attempt: 0 }) : request;
    if (request.referrer === undefined || request === page.request) {
      const referrerPolicy = policyFor(page.referrerPolicies, request.url);
      link = link.with({ source: 'follow', depth: page.depth + 1, referrer: page.url, referrerPolicy });
    }
    const groups = this.links.length;
    addLink(this.links, link);
    this.#grow(this.links.length > groups ? sizeOf(link) : LINK_BYTES);
  }

  #grow(bytes: number): void {
    this.#values++;
    this.bytes += bytes;
    if (this.bytes < this.#checkAtBytes) return;
    this.#checkAtBytes = this.bytes + CHECK_EVERY_BYTES;
    this.#firstItems ??= this.items.length;
    checkOutputSize(this.#values, this.bytes);
  }
}

function invalidItem(url: string, issues: readonly StandardSchemaV1.Issue[]): Failure {
  const fieldOf = ({ path = [] }: StandardSchemaV1.Issue): string =>
    path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  const message = issues.map((issue) => `${fieldOf(issue) || 'the item'}: ${issue.message}`).join('; ');
  return { kind: 'item', url, code: 'invalid-item', message, field: (issues[0] && fieldOf(issues[0])) || undefined };
}
