import { readFileSync } from 'node:fs';

/** What the harness asks of this process: `{ startUrls, allow, domains, concurrency, perHost, output }`. */
export const job = JSON.parse(readFileSync(process.argv[2], 'utf8'));
