import type { Request } from './request.js';

/**
 * Requests that differ only in their URLs. A page's links are kept like this because most turn out to be duplicates,
 * which never need a request of their own, and because a page can have half a million.
 */
export interface LinkGroup {
  /** Has every field but the URL. */
  readonly template: Request;
  readonly urls: string[];
}

export function requestIn({ template }: LinkGroup, url: string): Request {
  return url === template.url ? template : template.with({ url });
}

export function requestsIn(groups: readonly LinkGroup[]): Request[] {
  return groups.flatMap((group) => group.urls.map((url) => requestIn(group, url)));
}

export function countLinks(groups: readonly LinkGroup[]): number {
  return groups.reduce((sum, { urls }) => sum + urls.length, 0);
}

/** Adds `request` to the last group if it fits there, so the order is kept. */
export function addLink(groups: LinkGroup[], request: Request): void {
  const last = groups.at(-1);
  if (last !== undefined && differsOnlyInUrl(last.template, request)) last.urls.push(request.url);
  else groups.push({ template: request, urls: [request.url] });
}

export function groupsOf(requests: Iterable<Request>): LinkGroup[] {
  const groups: LinkGroup[] = [];
  for (const request of requests) addLink(groups, request);
  return groups;
}

function differsOnlyInUrl(a: Request, b: Request): boolean {
  for (const key in a) {
    const name = key as keyof Request;
    if (a[name] === b[name] || name === 'url') continue;
    // Each request has its own copy of these.
    if ((name !== 'headers' && name !== 'data') || JSON.stringify(a[name]) !== JSON.stringify(b[name])) return false;
  }
  return true;
}
