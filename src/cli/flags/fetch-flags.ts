import type { Option } from 'commander';
import { type CrawlOptions, usageError } from '../../index.js';
import { flag, repeated } from './flag.js';
import { css, fileText, header, integer, oneOf, pair } from './values.js';

/** The flags of every command that fetches. */
export interface FetchFlags {
  userAgent?: string;
  header?: [string, string][];
  credentialsFor?: string[];
  ignoreRobots?: true;
  allowPrivate?: true;
  retries?: number;
  outageMs?: number;
  timeoutMs?: number;
  maxBodyBytes?: number;
  maxRedirects?: number;
  proxy?: string[] | false;
  cache?: string;
  cachePolicy?: 'replay' | 'offline' | 'revalidate';
  fromWarc?: string;
  ca?: string;
  clientCert?: string;
  clientKey?: string;
  insecure?: true;
  encoding?: string;
  render?: true;
  renderAuto?: true;
  waitFor?: string;
  browser?: string;
  arg?: [string, string][];
  config?: string | false;
}

export const FETCH_FLAGS: readonly Option[] = [
  flag('--user-agent <text>', 'the User-Agent header'),
  repeated('-H, --header <line>', "a header, as 'Name: value'", header),
  repeated('--credentials-for <host>', 'a start host that may get your credentials'),
  flag('--ignore-robots', 'fetch what robots.txt forbids'),
  flag('--allow-private', 'reach private addresses for hosts you did not name'),
  flag('--retries <n>', 'retries after a temporary failure (2)', integer(0)),
  flag('--outage-ms <n>', 'how long to wait for a host that is down (300000)', integer(0)),
  flag('--timeout-ms <n>', 'the time for a whole download (60000)', integer(1)),
  flag('--max-body-bytes <n>', 'the largest body, decompressed (64 MiB)', integer(1)),
  flag('--max-redirects <n>', 'the longest chain of redirects (20)', integer(0)),
  repeated('--proxy <url>', 'an HTTP or SOCKS5 proxy'),
  flag('--no-proxy', 'connect directly, whatever the environment says'),
  flag('--cache <dir>', 'keep responses here, and answer from them'),
  flag(
    '--cache-policy <policy>',
    "replay (the default), offline or revalidate (a recrawl's default)",
    oneOf('replay', 'offline', 'revalidate'),
  ),
  flag('--from-warc <file>', 'answer from this archive, and send nothing'),
  flag('--ca <file>', 'also trust the certificates in this PEM file', certificates),
  flag('--client-cert <file>', 'a client certificate, in PEM form', certificates),
  flag('--client-key <file>', 'its key, if that is in another file', fileText),
  flag('--insecure', 'accept any TLS certificate'),
  flag('--encoding <label>', 'override the charset that pages declare'),
  flag('--render', 'fetch pages through headless Chromium'),
  flag('--render-auto', 'render only pages that are empty without it').conflicts(['render', 'waitFor']),
  flag('--wait-for <css>', 'render, and wait for this element', css),
  flag('--browser <path>', 'the browser to render with'),
];

export const CONFIG_FLAGS: readonly Option[] = [
  flag('--config <file>', 'shared settings (crawlpipe.config.ts)'),
  flag('--no-config', 'load no config file'),
];

export const ARG_FLAG: Option = repeated('-a, --arg <name=value>', 'an argument for the spider', pair);

function certificates(path: string): string {
  const text = fileText(path);
  if (!text.includes('-----BEGIN CERTIFICATE-----')) throw new Error(`${path} holds no certificate in PEM form.`);
  return text;
}

/** The options that the flags set. A flag for one part of an option keeps the other parts that `base` has. */
export function fetchOptionsOf(flags: FetchFlags, base: CrawlOptions): CrawlOptions {
  const { userAgent, allowPrivate, retries, timeoutMs, maxBodyBytes, maxRedirects, proxy, ca, insecure } = flags;
  return {
    userAgent,
    allowPrivate,
    retries,
    outageMs: flags.outageMs,
    timeoutMs,
    maxBodyBytes,
    maxRedirects,
    proxy,
    ca,
    insecure,
    encoding: flags.encoding,
    obeyRobots: flags.ignoreRobots && false,
    headers: flags.header && joinHeaders(flags.header),
    credentialsFor: flags.credentialsFor,
    clientCertificate: clientCertificateOf(flags),
    cache: cacheOf(flags, base),
    fromWarc: flags.fromWarc,
    render: renderOf(flags, base),
    browser: flags.browser === undefined ? undefined : { ...base.browser, executablePath: flags.browser },
    args: flags.arg && Object.fromEntries(flags.arg),
  };
}

function joinHeaders(lines: readonly [string, string][]): Record<string, string> {
  const headers = new Map<string, string>();
  for (const [name, value] of lines) {
    const separator = name === 'cookie' ? '; ' : ', ';
    headers.set(name, headers.has(name) ? headers.get(name) + separator + value : value);
  }
  return Object.fromEntries(headers);
}

function clientCertificateOf({ clientCert, clientKey }: FetchFlags): CrawlOptions['clientCertificate'] {
  if (clientCert === undefined && clientKey !== undefined) throw usageError('--client-key needs --client-cert FILE.');
  return clientCert === undefined ? undefined : { cert: clientCert, key: clientKey ?? clientCert };
}

function cacheOf({ cache, cachePolicy }: FetchFlags, base: CrawlOptions): CrawlOptions['cache'] {
  if (cache === undefined && cachePolicy === undefined) return undefined;
  const own = typeof base.cache === 'string' ? { dir: base.cache, policy: undefined } : base.cache;
  const dir = cache ?? own?.dir;
  if (dir === undefined) throw usageError('--cache-policy needs --cache DIR.');
  return { dir, policy: cachePolicy ?? own?.policy };
}

function renderOf({ render, renderAuto, waitFor }: FetchFlags, base: CrawlOptions): CrawlOptions['render'] {
  if (renderAuto) return 'auto';
  const own = typeof base.render === 'object' ? base.render : undefined;
  return waitFor === undefined ? render && (own ?? true) : { ...own, waitFor };
}
