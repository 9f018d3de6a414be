// Apps that scripts draw may name their pages in the fragment: `#/orders`, `#!/orders`. To a server such a route is
// nothing, but once rendered it is a page of its own.
import type { Request, RequestFields } from '../model/request.js';
import { withoutFragment } from './parts.js';

/** A bare `#/` or `#!` is the app's first page, which has no need of a fragment. */
const ROUTE = /^#(?:!?\/.|![^/])/;

/** A serialised URL as a request holds it. */
export function splitRoute(full: string): Pick<Request, 'url' | 'route'> {
  const url = withoutFragment(full);
  const fragment = full.slice(url.length);
  return { url, route: ROUTE.test(fragment) ? fragment : undefined };
}

/** A serialised URL without its fragment, unless that is a route. */
export function withoutAnchor(full: string): string {
  const { url, route = '' } = splitRoute(full);
  return url + route;
}

/** A route counts only on a request that says `render`, so one that is rendered by the crawl's setting must say it too. */
export function withRouteCounted(request: Request, crawlRenders: boolean): Request {
  const isImplied = crawlRenders && request.route !== undefined && request.render === undefined;
  return isImplied ? request.with({ render: true }) : request;
}

/** What the route adds to a request's address: nothing, unless the request is rendered. */
export function countedRoute({ route = '', render }: Pick<RequestFields, 'route' | 'render'>): string {
  return render ? route : '';
}

/** The URL of the page that a request is for. */
export function urlWithRoute(request: Request): string {
  return request.url + countedRoute(request);
}
