// A request as the script keeps it: "host rank place deaths id.check request". See lua/queue.ts.
import type { Lease } from '../../model/store.js';
import { hostOf } from '../../url/parts.js';
import { checksum } from '../damage.js';
import { decodeRequest, encodeRequest, type StoredRequest } from '../request-codec.js';
import { shortId } from './marks.js';

/** Two deaths make a request a suspect; it then runs alone, and gets two more tries. */
const POISON_DEATHS = 4;
const PLAIN_RANK = rankOf(0);
const LINE = /^(\S*) (\S*) (\S+) (\d+) (\S{22})(\S*) (\[.*)$/s;

type Fields = [line: string, host: string | undefined, string, string, string, string, string, string];

/** The parts of a line that a worker writes. The script puts the place and the deaths between them. */
export interface LineParts {
  head: string;
  body: string;
}

export function toLineParts(id: string, stored: StoredRequest): LineParts {
  const { request } = stored;
  const rank = request.priority === 0 ? PLAIN_RANK : rankOf(request.priority);
  const [head, name, text] = [`${hostOf(request.url)} ${rank}`, shortId(id), encodeRequest(stored)];
  return { head, body: `${name}${checkOf(head, name, text)} ${text}` };
}

/** `undefined` if the line is not as it was written. */
export function fromLine(
  line: string,
  probes: Readonly<Record<string, boolean>>,
): { lease: Lease; place: string } | undefined {
  const [, host, rank, place, deaths, name, check, text] = (LINE.exec(line) ?? []) as unknown as Fields;
  if (host === undefined) return undefined;
  // Lines of format 1 have no check.
  if (check !== '' && check !== checkOf(`${host} ${rank}`, name, text)) return undefined;
  const lease = {
    id: Buffer.from(name, 'base64url').toString('hex'),
    ...decodeRequest(text),
    host,
    probing: probes[place] === true,
    poisoned: Number(deaths) >= POISON_DEATHS,
  };
  return { lease, place };
}

function checkOf(head: string, name: string, text: string): string {
  return `.${checksum(head + name, text).toString(36)}`;
}

/** Hex digits that sort higher priorities first: the bits of the negated number, ordered, without trailing zeros. */
export function rankOf(priority: number): string {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(0 - priority);
  if (priority > 0) for (let index = 0; index < 8; index++) bytes[index]! ^= 0xff;
  else bytes[0]! ^= 0x80;
  return bytes.toString('hex').replace(/0+$/, '');
}
