import type { LookupAddress } from 'node:dns';
import net, { type Socket } from 'node:net';
import { networkFailure } from '../failures.js';

const HEAD_START_MS = 250;
const MAX_ADDRESSES = 6;

/**
 * Connects to whichever address answers first (RFC 8305). Each has a head start over the next, and goes on trying
 * after that: Node's own way gives it up, and so never reaches a far host whose last address has no route.
 */
export function connectToAny(
  addresses: readonly LookupAddress[],
  port: number,
  onSocket: (socket: Socket) => void,
): Promise<Socket> {
  const untried = addresses.length === 1 ? [...addresses] : byTurns(addresses).slice(0, MAX_ADDRESSES);
  const trying: Socket[] = [];
  const errors: Error[] = [];
  let timer: NodeJS.Timeout | undefined;

  return new Promise((resolve, reject) => {
    function tryNext(): void {
      clearTimeout(timer);
      const next = untried.shift();
      if (next === undefined) return errors.length === trying.length ? reject(mostTelling(errors)) : undefined;
      const socket = net.connect({ host: next.address, port, noDelay: true });
      trying.push(socket);
      if (untried.length > 0) timer = setTimeout(tryNext, HEAD_START_MS);
      // The listener stays: an error between two owners of the socket must not be an uncaught one.
      socket.on('error', (error) => {
        errors.push(error);
        tryNext();
      });
      socket.once('connect', () => {
        clearTimeout(timer);
        untried.length = 0;
        for (const other of trying) if (other !== socket) other.destroy();
        resolve(socket);
      });
      onSocket(socket);
    }
    tryNext();
  });
}

/** The two families in turn, so that one without a route costs one head start. */
function byTurns(addresses: readonly LookupAddress[]): LookupAddress[] {
  const first = addresses.filter(({ family }) => family === addresses[0]!.family);
  const second = addresses.filter(({ family }) => family !== addresses[0]!.family);
  return addresses.flatMap((_, index) => [first[index] ?? [], second[index] ?? []].flat());
}

/** That one address has no route says the least about a host. */
function mostTelling(errors: readonly Error[]): Error {
  return errors.find((error) => networkFailure(error).code !== 'unreachable') ?? errors[0]!;
}
