// A request as the script keeps it: "host rank place deaths id request". See lua/queue.ts.
import type { Lease } from '../../model/store.js';
import { hostOf } from '../../url/parts.js';
import { decodeRequest, encodeRequest, type StoredRequest } from '../request-codec.js';
import { shortId } from './marks.js';

/** Two deaths make a request a suspect; it then runs alone, and gets two more tries. */
const POISON_DEATHS = 4;
const PLAIN_RANK = rankOf(0);

/** The parts of a line that a worker writes. The script puts the place and the deaths between them. */
export interface LineParts {
  head: string;
  body: string;
}

export function toLineParts(id: string, stored: StoredRequest): LineParts {
  const { request } = stored;
  const rank = request.priority === 0 ? PLAIN_RANK : rankOf(request.priority);
  return { head: `${hostOf(request.url)} ${rank}`, body: `${shortId(id)} ${encodeRequest(stored)}` };
}

export function fromLine(line: string, probes: Readonly<Record<string, boolean>>): { lease: Lease; place: string } {
  const [host, rank, place, deaths, id] = line.split(' ', 5) as [string, string, string, string, string];
  const lease = {
    id: Buffer.from(id, 'base64url').toString('hex'),
    ...decodeRequest(line.slice(host.length + rank.length + place.length + deaths.length + id.length + 5)),
    host,
    probing: probes[place] === true,
    poisoned: Number(deaths) >= POISON_DEATHS,
  };
  return { lease, place };
}

/** Hex digits that sort higher priorities first: the bits of the negated number, ordered, without trailing zeros. */
export function rankOf(priority: number): string {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(0 - priority);
  if (priority > 0) for (let index = 0; index < 8; index++) bytes[index]! ^= 0xff;
  else bytes[0]! ^= 0x80;
  return bytes.toString('hex').replace(/0+$/, '');
}
