import { once } from 'node:events';
import { createInterface, type AsyncCompleter } from 'node:readline';
import repl, { type REPLEval, type REPLServer } from 'node:repl';
import { PassThrough } from 'node:stream';
import {
  type Page,
  parseDate,
  parseNumber,
  parsePrice,
  type Request,
  request,
  selector,
  usageError,
} from '../../index.js';
import { isFile } from '../project/find.js';
import { loadConfig } from '../project/load.js';
import { completeQuery } from '../shell/complete.js';
import { show, showPage } from '../shell/show.js';
import { type PageFlags, pageSource, sessionFor } from '../single-page.js';
import type { Terminal } from '../terminal.js';

const BANNER = `  page                   the page: page.status, page.json(), page.markdown(), …
  css(q), xpath(q)       its matches: .get(), .getAll(), .re(regex), .attr(name)
  text(q), urls(q)       the first match's text; the matches' absolute URLs
  fetch(url or request)  go to another page, keeping cookies
Tab completes, also the page's classes inside css('. Ctrl-D leaves.`;

/** In a context of its own, the objects and regexes that are typed would not be the kind that the library checks for. */
const REPL_OPTIONS = { useGlobal: true, writer: show };

export async function shellCommand(target: string | undefined, flags: PageFlags, terminal: Terminal): Promise<void> {
  const getPage = target === undefined ? undefined : pageSource(target, flags);
  const { session } = sessionFor(flags, await loadConfig(flags.config), terminal);
  try {
    let page = await getPage?.(session);
    let downloaded = target !== undefined && isFile(target) ? undefined : page;
    if (page !== undefined) terminal.info(showPage(page));
    if (process.stdin.isTTY) terminal.info(BANNER);

    const server = process.stdin.isTTY ? startInteractive(() => page) : startScripted();
    const current = (): Page => {
      if (page === undefined) throw usageError("There is no page yet. Get one with fetch('https://…').");
      return page;
    };
    const open = (address: string): Promise<Page> => pageSource(address, { encoding: flags.encoding })(session);
    // Only the first download is a start page. Any later URL may come from a page, and must not be given credentials.
    const download = (next: string | URL | Request): Promise<Page> => {
      if (typeof next !== 'string' && !(next instanceof URL)) return session.fetch(next);
      const link = page?.resolve(String(next));
      if (link !== undefined && downloaded !== undefined) return session.fetch(downloaded.follow(link));
      return open(link ?? String(next));
    };
    const names = {
      css: (query: string) => current().css(query),
      xpath: (...args: Parameters<Page['xpath']>) => current().xpath(...args),
      text: (query: string) => current().text(query),
      urls: (query: string) => current().urls(query),
      async fetch(next: string | URL | Request): Promise<Page> {
        const isSaved = typeof next === 'string' && isFile(next);
        page = await (isSaved ? open(next) : download(next));
        if (!isSaved) downloaded = page;
        return (server.context.page = page);
      },
    };
    Object.assign(server.context, names, { page, request, selector, parseDate, parseNumber, parsePrice });
    awaitResults(server);
    await once(server, 'exit');
  } finally {
    await session.close();
  }
}

function startInteractive(page: () => Page | undefined): REPLServer {
  // A preview would call `css` on every key, with a query that is half typed.
  const server = repl.start({ prompt: 'crawlpipe> ', ...REPL_OPTIONS, preview: false });
  const completeCode = server.completer as AsyncCompleter;
  const completer: AsyncCompleter = (line, done) => {
    const result = completeQuery(line, page());
    return result === undefined ? completeCode.call(server, line, done) : done(null, result);
  };
  return Object.assign(server, { completer });
}

/** Piped lines are fed in one at a time, or the line after a `fetch` would run before its page came. */
function startScripted(): REPLServer {
  const input = new PassThrough();
  const server = repl.start({
    input,
    output: process.stdout,
    prompt: '',
    terminal: false,
    ...REPL_OPTIONS,
    ignoreUndefined: true,
  });
  const lines = createInterface({ input: process.stdin, crlfDelay: Infinity })[Symbol.asyncIterator]();
  server.displayPrompt = (): void =>
    void lines.next().then(({ done, value }) => (done ? input.end() : input.write(`${value}\n`)));
  server.displayPrompt();
  return server;
}

/** So that `fetch(url)` needs no `await`. */
function awaitResults(server: REPLServer): void {
  const evaluate = server.eval;
  const patient: REPLEval = (code, context, file, done) =>
    evaluate.call(server, code, context, file, (error, result: unknown) => {
      if (error || !(result instanceof Promise)) return done(error, result);
      result.then(
        (value) => done(null, value),
        (problem: unknown) => done(null, problem),
      );
    });
  Object.assign(server, { eval: patient });
}
