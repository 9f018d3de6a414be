import { once } from 'node:events';
import http from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { messageOf, PageError } from '../../model/errors.js';
import { basicAuth } from '../credentials.js';
import { withoutBrackets } from './addresses.js';

/**
 * Turns a socket to a proxy into one to the target. The code is `proxy` when the proxy itself is at fault, and
 * `proxy-tunnel` when it works but does not reach this target.
 */
export async function tunnel(socket: Socket, proxy: URL, hostname: string, port: number): Promise<void> {
  const open = proxy.protocol.startsWith('socks') ? socksTunnel : httpTunnel;
  const refusal = await open(socket, proxy, hostname, port).catch((cause: unknown) => {
    throw new PageError('proxy', `the proxy ${proxy.host} failed: ${messageOf(cause)}`, { cause });
  });
  if (refusal !== undefined)
    throw new PageError('proxy-tunnel', `the proxy ${proxy.host} did not connect to ${hostname}:${port}: ${refusal}`);
}

async function httpTunnel(socket: Socket, proxy: URL, hostname: string, port: number): Promise<string | undefined> {
  const authority = `${hostname}:${port}`;
  const credentials = basicAuth(proxy);
  const request = http.request({
    method: 'CONNECT',
    path: authority,
    headers: { host: authority, connection: 'keep-alive', ...(credentials && { 'proxy-authorization': credentials }) },
    createConnection: () => socket,
  });
  const [{ statusCode = 0 }] = (await once(request.end(), 'connect')) as [http.IncomingMessage];
  if (statusCode === 407) throw new Error('it wants another user name or password (407)');
  return statusCode >= 200 && statusCode < 300 ? undefined : `it answered ${statusCode}`;
}

async function socksTunnel(socket: Socket, proxy: URL, hostname: string, port: number): Promise<string | undefined> {
  const { SocksClient } = await import('socks');
  try {
    await SocksClient.createConnection({
      command: 'connect',
      existing_socket: socket,
      destination: { host: withoutBrackets(hostname), port },
      proxy: {
        type: 5,
        host: proxy.hostname,
        port: socket.remotePort ?? 0,
        userId: unescape(proxy.username),
        password: unescape(proxy.password),
      },
    });
    return undefined;
  } catch (error) {
    if (messageOf(error).includes('rejected connection')) return messageOf(error);
    // The library's error holds its options, the password among them.
    throw new Error(messageOf(error));
  }
}
