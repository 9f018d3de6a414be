import { createRequire } from 'node:module';
import { isIP } from 'node:net';
import type * as Sdk from '@aws-sdk/client-s3';
import { CrawlError } from '../../src/index.js';
import { reasonOf, serverFailure } from '../failures.js';
import { answerMs, isNetworkError } from '../patience.js';

const DEFAULT_REGION = 'us-east-1';

/** A client with the credentials, the region and the endpoint that AWS's own tools would use. */
export function s3Client(waitMs: number): Sdk.S3 {
  const { env } = process;
  const endpoint = URL.parse(env['AWS_ENDPOINT_URL_S3'] || env['AWS_ENDPOINT_URL'] || '');
  // A server of one's own has no host name for each bucket. Some cloud stores take nothing else.
  const isOwn =
    endpoint !== null && (endpoint.port !== '' || isIP(endpoint.hostname) > 0 || !endpoint.host.includes('.'));
  const pathStyle = env['AWS_S3_FORCE_PATH_STYLE'];
  // Its notice of which Node versions later releases will need is for whoever upgrades it.
  env['AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'] ??= 'true';
  const { S3 } = loadSdk();
  // The SDK wants a region even for a store that has none. Its search for one ends at the cloud's metadata address,
  // where a user who has given keys or an endpoint expects no request.
  const maySearch = endpoint === null && !env['AWS_ACCESS_KEY_ID'];
  let found: Promise<string> | undefined;
  const search = (): Promise<string> => (found ??= new S3({}).config.region().catch(() => DEFAULT_REGION));
  return new S3({
    region: env['AWS_REGION'] || env['AWS_DEFAULT_REGION'] || (maySearch ? search : DEFAULT_REGION),
    followRegionRedirects: true,
    forcePathStyle: pathStyle ? pathStyle === 'true' : isOwn,
    // Stores like S3 check Content-MD5, but many refuse AWS's newer checksums.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: 4000, socketTimeout: answerMs(waitMs) },
  });
}

function loadSdk(): typeof Sdk {
  try {
    return createRequire(import.meta.url)('@aws-sdk/client-s3') as typeof Sdk;
  } catch (cause) {
    throw new CrawlError('usage', 'S3 needs a package: npm install @aws-sdk/client-s3', { cause });
  }
}

export const statusOf = (error: unknown): number | undefined =>
  (error as Partial<Sdk.S3ServiceException>).$metadata?.httpStatusCode;

export function mayPass(error: unknown): boolean {
  const status = statusOf(error) ?? 0;
  const isBusy = status === 429 || (status >= 500 && status !== 501);
  return isBusy || isNetworkError(error) || ['TimeoutError', 'RequestTimeout'].includes((error as Error).name);
}

export function explain(name: string, error: unknown): Error {
  if (error instanceof CrawlError || (error as Error).name === 'AbortError') return error as Error;
  if (/KeyTooLong|InvalidObjectName|ExistsAsDirectory|ParentIsObject/.test((error as Error).name))
    return Object.assign(new Error(reasonOf(error), { cause: error }), { code: 'EINVAL' });
  const isDenied = statusOf(error) === 403 || /Credentials|Token/.test((error as Error).name);
  if (!isDenied) return serverFailure(name, error, mayPass(error) ? 'outage' : undefined, 'the store');
  const advice = 'Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and the rights to list, get and put objects.';
  // An answer to HEAD has no body to say why.
  const reason = reasonOf(error).replace(/^Unknown(?:Error)?$/, 'access denied');
  return new CrawlError('output-denied', `cannot write to ${name}: ${reason}. ${advice}`, { cause: error });
}
