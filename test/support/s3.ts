import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { GET_MICROMAMBA } from './conda.ts';
import { ask } from './desk.ts';
import { PASSWORD } from './output-servers.ts';
import { scratch } from './scratch.ts';
import { available } from './servers.ts';

const port = await ask<number>('minio');

export const hasS3 = available(port, 'MinIO', `put minio on PATH, or ${GET_MICROMAMBA}`);

// For this process and those that it starts, so that none looks for credentials or a server elsewhere.
for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) delete process.env[name];
Object.assign(process.env, {
  AWS_ACCESS_KEY_ID: 'tester',
  AWS_SECRET_ACCESS_KEY: PASSWORD,
  AWS_ENDPOINT_URL: `http://127.0.0.1:${port ?? 1}`,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
});

/** A bucket of this test's own. `target('a.jsonl')` is the value for `-o`. */
export async function s3Bucket() {
  const s3 = new S3({ region: 'us-east-1', forcePathStyle: true });
  const Bucket = `test-${randomUUID().slice(0, 8)}`;
  await s3.createBucket({ Bucket });
  const keys = async () => ((await s3.listObjectsV2({ Bucket })).Contents ?? []).map(({ Key }) => Key!);
  return {
    s3,
    Bucket,
    keys,
    target: (key: string) => `s3://${Bucket}/${key}`,
    /** Copies the objects under a prefix to a new folder, and gives their paths in order. */
    download: async (prefix = '') => {
      const file = scratch();
      const found = (await keys()).filter((key) => key.startsWith(prefix));
      for (const Key of found) {
        mkdirSync(dirname(file(Key)), { recursive: true });
        writeFileSync(file(Key), await (await s3.getObject({ Bucket, Key })).Body!.transformToByteArray());
      }
      return found.map((key) => file(key));
    },
  };
}
