import { createPrivateKey, X509Certificate } from 'node:crypto';
import { usageError } from '../model/errors.js';
import type {
  BrowserOptions,
  BuiltInName,
  CacheOptions,
  ClientCertificate,
  FetchSettings,
} from '../model/fetch-options.js';
import { type Check, checkOptions, is } from '../model/options.js';
import type { RenderOptions } from '../model/request.js';
import { HEADER_NAME } from './header-text.js';

const RESOURCE_TYPES = ['image', 'font', 'media', 'stylesheet', 'script', 'xhr', 'fetch', 'websocket', 'other'];

/** Checks the options that are nested in others, which the crawl's own check only knows to be objects. */
export function checkSettings(settings: FetchSettings): void {
  const { cache, browser, render, builtIns, headers = {}, userAgent, ca, clientCertificate } = settings;
  if (settings.warc !== undefined) checkWarc(settings.warc, settings);
  if (typeof cache === 'object') {
    checkOptions<CacheOptions>('cache', cache, { dir: is.string, policy: is.oneOf('replay', 'offline', 'revalidate') });
    if (cache.dir === undefined) throw usageError('cache needs "dir", the folder to keep responses in.');
  }
  if (typeof render === 'object')
    checkOptions<RenderOptions>('render', render, { waitFor: is.string, action: is.string, scrolls: is.integer(0) });
  if (browser !== undefined) checkBrowser(browser);
  if (builtIns !== undefined) {
    const one = is.either(is.function, is.oneOf(false));
    const checks: Record<BuiltInName, Check> = {
      retries: one,
      redirects: one,
      headers: one,
      referer: one,
      cookies: one,
      robots: one,
      cache: one,
      proxy: one,
    };
    checkOptions('builtIns', builtIns, checks);
  }
  for (const [name, value] of Object.entries(headers)) checkHeader(name, value);
  if (userAgent !== undefined) checkHeader('user-agent', userAgent);
  if (ca !== undefined && !ca.includes('-----BEGIN '))
    throw usageError('"ca" must be the text of certificates in PEM form, not the path of a file.');
  if (clientCertificate !== undefined) checkClientCertificate(clientCertificate);
}

function checkClientCertificate(given: ClientCertificate): void {
  checkOptions<ClientCertificate>('clientCertificate', given, {
    cert: is.string,
    key: is.string,
    passphrase: is.string,
  });
  let isPair: boolean;
  try {
    isPair = new X509Certificate(given.cert).checkPrivateKey(createPrivateKey(given));
  } catch (cause) {
    const wanted = 'a certificate and its private key as PEM text, and the passphrase if the key has one';
    throw usageError(`clientCertificate (--client-cert, --client-key) needs ${wanted}.`, { cause });
  }
  if (!isPair) throw usageError('clientCertificate: the key is not the one of this certificate.');
}

function checkBrowser(browser: BrowserOptions): void {
  checkOptions<BrowserOptions>('browser', browser, {
    executablePath: is.string,
    tabs: is.integer(1),
    block: is.listOf(is.oneOf(...RESOURCE_TYPES)),
    actions: is.object,
  });
  for (const [name, action] of Object.entries(browser.actions ?? {}))
    if (typeof action !== 'function') throw usageError(`browser.actions: "${name}" must be a function.`);
}

/** A value is never shown, since it may be a secret. */
function checkHeader(name: string, value: unknown): void {
  if (!HEADER_NAME.test(name)) throw usageError(`headers: ${JSON.stringify(name)} is not a header name.`);
  if (typeof value !== 'string' || /[\0-\x08\n-\x1f\x7f]/.test(value))
    throw usageError(`headers: "${name}" must be a string on one line.`);
}

function checkWarc(name: string, { cache, fromWarc }: FetchSettings): void {
  if (/:\/\/|\{part\}|^-$/.test(name)) throw usageError('warc (--warc) names one file on disk, such as site.warc.gz.');
  if (cache !== undefined || fromWarc !== undefined)
    throw usageError('warc (--warc) archives what is downloaded, so it cannot go with a cache or with --from-warc.');
}
