/** Keys are written in hex, which sorts as its bytes do. The first byte, a key's space, says what a key is for. */
export const SPACE = {
  counts: '00',
  header: '01',
  metadata: '02',
  suspects: '03',
  claims: '04',
  delayed: '05',
  queue: '06',
  failed: '07',
  items: '08',
  pages: '09',
  pauses: '0b',
  remembered: '0c',
  'page history': '10',
  'link history': '11',
  'item history': '12',
} as const;

/** The spaces from this one on outlive a round. */
export const FIRST_HISTORY_SPACE = SPACE['page history'];

export function spaceOf(key: string): string {
  return key.slice(0, 2);
}

export function nameOfSpace(space: string): string | undefined {
  return Object.entries(SPACE).find(([, first]) => first === space)?.[0];
}

const LONGER_THAN_ANY_KEY = 'ff'.repeat(32);

/** A key that sorts after all that start with `prefix`, and before all others that follow them. */
export function after(prefix: string): string {
  return prefix + LONGER_THAN_ANY_KEY;
}

const scratch = Buffer.alloc(8);

/** Sixteen hex digits that sort as the numbers do. */
export function numberKey(value: number): string {
  scratch.writeDoubleBE(value + 0);
  flip(value < 0);
  return scratch.toString('hex');
}

export function numberIn(key: string, at: number): number {
  scratch.write(key.slice(at, at + 16), 'hex');
  flip(scratch[0]! < 0x80);
  return scratch.readDoubleBE();
}

function flip(isNegative: boolean): void {
  if (!isNegative) scratch[0]! ^= 0x80;
  else for (let index = 0; index < 8; index++) scratch[index]! ^= 0xff;
}

/** Twelve hex digits for a whole number below 2^48. */
export function counterKey(value: number): string {
  scratch.writeUIntBE(value, 0, 6);
  return scratch.toString('hex', 0, 6);
}
