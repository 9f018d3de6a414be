import { CrawlError, messageOf, usageError } from '../../model/errors.js';
import type { Address } from './address.js';

/** Why the script would not work on a job. */
export type Refusal =
  | 'missing'
  | 'vanished'
  | 'damaged'
  | 'garbled'
  | 'newer'
  | 'restarted'
  | 'evicting'
  | 'seen'
  | 'taken';

const RESUME = 'then run the same command: the job resumes where it stopped.';

/** Replies of a server that is starting, busy, or handing the job to another one. */
const PASSING = /^(LOADING|BUSY|TRYAGAIN|CLUSTERDOWN|MASTERDOWN|NOREPLICAS|MOVED|ASK)\b|max number of clients/;

/** Whether to try again. A server that never answered is taken for a wrong address, and not waited for. */
export function mayPass(error: unknown, hasAnswered: boolean): boolean {
  if (!(error instanceof Error) || error.name !== 'ReplyError') return hasAnswered;
  return PASSING.test(error.message) || (hasAnswered && /\bREADONLY\b/.test(error.message));
}

/** Says what an error from the client or the server means for the job. */
export function serverError(error: unknown, address: Address): CrawlError {
  // The client attaches the failed command, which may hold a password or cookies.
  if (error instanceof Error) Reflect.deleteProperty(error, 'command');
  const [code, problem] = diagnose(reasonOf(error), address);
  return new CrawlError(code, `cannot use the job at ${address.shown}: ${problem}`, { cause: error });
}

/** A name with several addresses fails with an error for each, and no message of its own. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '');
}

function diagnose(reason: string, { tls }: Address): [code: string, problem: string] {
  if (/\bNOAUTH\b/.test(reason))
    return ['redis-auth', 'Redis wants a password. Put it in the address: redis://:password@host:port/name.'];
  if (/\bWRONGPASS\b/.test(reason)) return ['redis-auth', 'Redis refused the password, or the user name. Check both.'];
  if (/\bNOPERM\b|ACL failure|executing the script/.test(reason))
    return [
      'redis-auth',
      `the Redis user lacks a permission (${reason}). Give it: ~crawlpipe:* +@all -@dangerous +info`,
    ];
  if (/\bOOM\b/.test(reason))
    return ['redis-full', `Redis is full: it has reached its maxmemory. Raise that or free memory, ${RESUME}`];
  if (/\bMISCONF\b/.test(reason))
    return ['redis-full', `Redis cannot write to its disk, which may be full. See its log and fix that, ${RESUME}`];
  if (/\bREADONLY\b/.test(reason)) return ['redis-address', 'the server is a read-only replica. Name its primary.'];
  if (/certificate/i.test(reason))
    return ['redis-tls', `${reason}. To trust a private authority, set NODE_EXTRA_CA_CERTS to its PEM file.`];
  if (/^[A-Z]{3,} /.test(reason)) return ['redis', `Redis answered: ${reason}.`];
  const scheme = tls ? 'redis:// if it has no TLS' : 'rediss:// if it wants TLS';
  return [
    'redis-address',
    `no Redis answers there (${reason}). Check the host and the port, see that Redis is running, and use ${scheme}.`,
  ];
}

export function refusalError(refusal: Refusal, detail: string, address: Address): CrawlError {
  const job = `the job at ${address.shown}`;
  switch (refusal) {
    case 'missing':
      return usageError(`There is no job at ${address.shown}.`);
    case 'vanished':
      return new CrawlError(
        'job-vanished',
        `the keys of ${job} have vanished, so the crawl is not complete. They were deleted, or Redis restarted ` +
          'without persistence: turn on appendonly. The same command starts the job from the beginning.',
      );
    case 'damaged':
      return new CrawlError(
        'job-vanished',
        `some keys of ${job} have vanished, deleted or evicted, so it cannot be completed. ` +
          `Start it under another name, or delete the rest: they match ${address.prefix}*`,
      );
    case 'garbled':
      return damagedError(address, 'its header is garbled');
    case 'newer':
      return new CrawlError('job-version', `${job} has format ${detail}, from a newer crawlpipe. Upgrade crawlpipe.`);
    case 'restarted':
      return new CrawlError('job-restarted', `another worker started ${job} anew. Run the same command to join it.`);
    case 'evicting':
      return new CrawlError(
        'redis-evicts',
        `cannot use ${job}: Redis has maxmemory-policy ${detail}, so it would evict parts of the job when full. ` +
          'Set maxmemory-policy to noeviction.',
      );
    case 'seen':
      return usageError(`The seen set of ${job} is "${detail}", and a job keeps its kind. Leave out the seen option.`);
    case 'taken':
      return new CrawlError(
        'output-taken',
        `another worker of ${job} writes to ${detail}. Give each worker an output file of its own.`,
      );
  }
}

/** Redis came back from an old snapshot, and the worker no longer has the start URLs that it sent since. */
export function rewoundError(address: Address): CrawlError {
  return new CrawlError(
    'job-rewound',
    `Redis restarted with an older state of the job at ${address.shown}, which lacks requests that were queued ` +
      `since. Turn on appendonly, ${RESUME}`,
  );
}

export function damagedError({ shown, prefix }: Address, reason: string): CrawlError {
  const advice = `Restore Redis from a copy, start the job under another name, or delete its keys: they match ${prefix}*`;
  return new CrawlError('job-damaged', `the job at ${shown} is damaged: ${reason}. ${advice}`);
}

export function stoppedError({ shown }: Address): CrawlError {
  return new CrawlError(
    'redis-away',
    `stopped while Redis was away at ${shown}, so the pages in flight will be fetched again. Bring it back, ${RESUME}`,
  );
}

export function closedError(): CrawlError {
  return new CrawlError('store-closed', 'the job was used after it was closed.');
}
