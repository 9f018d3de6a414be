import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inWork } from './paths.mjs';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

// Pages exist only as .gz files, so a crawler that does not ask for gzip gets none and fails the check.
const configFor = (root, port, directives) => `
${process.getuid() === 0 ? 'user root;' : ''}
daemon off;
worker_processes 1;
pid nginx.pid;
error_log stderr emerg;
events { worker_connections 1000; }
http {
  access_log off;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path temp;`).join(' ')}
  types { "text/html; charset=utf-8" html; image/jpeg jpg; image/png png; }
  default_type application/octet-stream;
  keepalive_requests 1000000000;
  open_file_cache max=500;
  gzip_static on;
  server {
    listen 127.0.0.1:${port};
    ${directives}
    root ${JSON.stringify(root)};
    location / { return 404; }
    location ~ ^/m\\d+/ { rewrite ^/m\\d+(/.*)$ $1 break; }
  }
}
`;

/** Serves the folder `root` on loopback under each of /m0/, /m1/, and so on. `directives` go to nginx. */
export async function serveFolder(root, directives = '') {
  const port = await freePort();
  const home = mkdtempSync(inWork('nginx-'));
  writeFileSync(join(home, 'nginx.conf'), configFor(root, port, directives));
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn('nginx', ['-p', home, '-c', 'nginx.conf'], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  const close = () => {
    process.off('exit', close);
    nginx.kill();
    rmSync(home, { recursive: true, force: true });
  };
  process.on('exit', close);
  await once(nginx, 'spawn').catch((cause) => {
    throw new Error('nginx is missing. Install it: apt-get install nginx-light', { cause });
  });

  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(url, { method: 'HEAD' }).catch(() => false))) {
    if (nginx.exitCode !== null) throw new Error('nginx did not start.');
    await sleep(20);
  }
  return { url, close };
}
