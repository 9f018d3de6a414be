import type { Json } from '../model/json.js';
import { Request, type RequestFields, type RequestSource } from '../model/request.js';

/** A request, and what it gave before it returned to the queue. */
export interface StoredRequest {
  readonly request: Request;
  readonly earlier?: Json | undefined;
}

type Rare = { -readonly [Key in keyof RequestFields | 'earlier']?: unknown };
/** The fields that nearly every request has go by position; the rest by name, and only where they are set. */
type Encoded = [url: string, referrer: string | null, depth: number, source: RequestSource, rules: number, rare?: Rare];

const PLAIN = new Request({ url: '' });
const NUMBERS = ['priority', 'retries', 'attempt', 'maxBodyBytes'] as const;

/** One line of JSON. It is a fresh string, so it keeps no page's text alive. Jobs store it: mind their formats. */
export function encodeRequest({ request, earlier }: StoredRequest): string {
  const { url, referrer, depth, source, followRules } = request;
  const encoded: Encoded = [url, referrer ?? null, depth, source, Number(followRules)];
  const rare = earlier === undefined ? rareFields(request) : { ...rareFields(request), earlier };
  if (rare !== undefined) encoded.push(rare);
  return JSON.stringify(encoded);
}

export function decodeRequest(text: string): StoredRequest {
  const [url, referrer, depth, source, rules, rare] = JSON.parse(text) as Encoded;
  const fields: Rare = { url, referrer: referrer ?? undefined, depth, source, followRules: rules === 1 };
  if (rare !== undefined) {
    Object.assign(fields, rare);
    if (typeof rare.body === 'string') fields.body = new Uint8Array(Buffer.from(rare.body, 'base64'));
    for (const name of NUMBERS) if (typeof rare[name] === 'string') fields[name] = Number(rare[name]);
  }
  return { request: new Request(fields as RequestFields), earlier: rare?.earlier as Json | undefined };
}

function rareFields(request: Request): Rare | undefined {
  let rare: Rare | undefined;
  for (const key in request) {
    const name = key as keyof RequestFields;
    const value = request[name];
    if (value === PLAIN[name] || isPositional(name)) continue;
    if (name === 'headers' && Object.keys(request.headers).length === 0) continue;
    (rare ??= {})[name] = name === 'data' ? value : toJsonValue(value);
  }
  return rare;
}

function isPositional(name: keyof RequestFields): boolean {
  return name === 'url' || name === 'referrer' || name === 'depth' || name === 'source' || name === 'followRules';
}

function toJsonValue(value: unknown): unknown {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}
