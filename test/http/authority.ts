import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { scratch } from '../support/scratch.js';

export interface Issued {
  key: string;
  cert: string;
}

interface Wanted {
  by?: Issued;
  ip?: string;
  issuerAt?: string;
  days?: number;
}

/** A new certificate: an authority's, unless it names an `ip`. Without an issuer it signs itself. */
export function issue(name: string, { by, ip, issuerAt, days = 2 }: Wanted = {}): Issued {
  const path = scratch();
  const openssl = (words: string, ...more: string[]) =>
    execFileSync('openssl', [...words.split(' '), ...more], { stdio: 'pipe', cwd: path() });
  const extensions = [
    ip ? `subjectAltName=IP:${ip}` : 'basicConstraints=critical,CA:TRUE',
    issuerAt ? `authorityInfoAccess=caIssuers;URI:${issuerAt}` : '',
  ];
  writeFileSync(path('ext'), extensions.join('\n'));
  openssl('req -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out csr -subj', `/CN=${name}`);
  if (by) writeFileSync(path('ca'), by.key + by.cert);
  openssl(`x509 -req -in csr -out cert -extfile ext -days ${days} ${by ? '-CA ca -CAkey ca' : '-signkey key'}`);
  return { key: readFileSync(path('key'), 'utf8'), cert: readFileSync(path('cert'), 'utf8') };
}
