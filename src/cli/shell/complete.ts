import type { CompleterResult } from 'node:readline';
import type { Page } from '../../index.js';

const IN_QUERY = /\b(?:css|text|urls|followAll|submit)\(\s*(['"`])(?:(?!\1).)*$/;
const LAST_PART = /(?:::?|[.#])?[\w\u00a0-\uffff-]*$/;
const PLAIN_NAME = /^[\p{L}_][\p{L}\d_-]*$/u;

/** Inside a CSS query, completes the page's own tags, classes and ids. `undefined` anywhere else. */
export function completeQuery(line: string, page: Page | undefined): CompleterResult | undefined {
  if (page === undefined || !IN_QUERY.test(line)) return undefined;
  const typed = LAST_PART.exec(line.slice(-100))![0];
  const choices = typed.startsWith(':')
    ? ['::text', '::attr(', ':has(', ':not(', ':contains(']
    : namesIn(page, typed[0]);
  return [[...new Set(choices)].filter((choice) => choice.startsWith(typed)).toSorted(), typed];
}

function namesIn(page: Page, mark: string | undefined): string[] {
  const attribute = mark === '.' ? 'class' : mark === '#' ? 'id' : undefined;
  if (attribute === undefined)
    return page
      .css('*')
      .xpath('name()')
      .getAll()
      .filter((name) => PLAIN_NAME.test(name));
  const values = page.css(`[${attribute}]::attr(${attribute})`).getAll();
  return values
    .flatMap((value) => value.split(/\s+/).filter((name) => PLAIN_NAME.test(name)))
    .map((name) => mark + name);
}
