import { usageError } from '../../src/index.js';

export const isBucket = (address: string): boolean => /^s3:\/\//i.test(address);

/** Splits `s3://bucket/key`. No message shows an address that may hold a secret. */
export function parseBucket(address: string): { bucket: string; key: string } {
  const [, bucket, key = ''] = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(address) ?? [];
  if (bucket === undefined)
    throw usageError(
      'an S3 address is s3://bucket/key. Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a host in AWS_ENDPOINT_URL.',
    );
  // Some stores read a key as a path, which would lead out of the bucket.
  if (/(?:^|\/)(?:\.\.?(?:\/|$)|\/)/.test(key))
    throw usageError(`${address}: a key cannot have ".", ".." or "//" as a folder.`);
  return { bucket, key };
}
