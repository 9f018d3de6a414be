import type { Waiting } from '../patience.js';
import { isBucket } from './address.js';
import { FolderStorage } from './folder.js';
import type { Storage } from './storage.js';

/** The storage at `root`: a folder's absolute path, or `s3://bucket/prefix`. */
export async function openStorage(root: string, waiting: Waiting): Promise<Storage> {
  if (!isBucket(root)) return new FolderStorage(root);
  const { BucketStorage } = await import('./bucket.js');
  return new BucketStorage(root, waiting);
}
