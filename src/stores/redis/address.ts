import { usageError } from '../../model/errors.js';

/** What `redis://user:password@host:port/name?db=0` says. */
export interface Address {
  readonly host: string;
  readonly port: number;
  readonly tls: boolean;
  readonly username: string | undefined;
  readonly password: string | undefined;
  readonly db: number;
  /** What every key of the job starts with. The braces put them all in one slot of a cluster. */
  readonly prefix: string;
  /** The address without credentials, for messages. */
  readonly shown: string;
}

const FORM =
  'A job in Redis is written redis://[[user]:password@]host[:port]/name[?db=number], or with rediss:// for TLS. ' +
  'In a password, write % as %25, / as %2F, ? as %3F and # as %23.';

/** No error repeats any of `job`: in an address that does not parse, any part may be the password. */
export function parseAddress(job: string): Address {
  const url = URL.parse(job);
  if (url === null || url.hostname === '' || url.hash !== '' || url.pathname.includes('@'))
    throw usageError(`The job's address is not valid. ${FORM}`);
  if (!/^(\?db=\d+)?$/.test(url.search)) throw usageError(`The job's address takes no parameter but db. ${FORM}`);
  const name = unescaped(url.pathname.replaceAll(/^\/|\/$/g, ''));
  if (name === '') throw usageError(`The job's address has no name. ${FORM}`);

  const port = Number(url.port || 6379);
  return {
    host: url.hostname.replaceAll(/[[\]]/g, ''),
    port,
    tls: url.protocol === 'rediss:',
    username: unescaped(url.username) || undefined,
    password: unescaped(url.password) || undefined,
    db: Number(url.searchParams.get('db')),
    prefix: `crawlpipe:{${name.replaceAll(/[^\p{L}\p{N}_./-]/gu, percentEncoded)}}:`,
    shown: `${url.protocol}//${url.hostname}:${port}${url.pathname}${url.search}`,
  };
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw usageError(`The job's address has a % that starts no escape. ${FORM}`);
  }
}

/** Braces would end the hash tag, and quotes and stars would spoil the pattern that finds a job's keys. */
function percentEncoded(character: string): string {
  return Buffer.from(character).toString('hex').replaceAll(/../g, '%$&');
}
