import { lazyLoader } from '../model/lazy.js';

// A well-formed UTF-8 page and everyday selectors need none of these, so each loads on first use.

export const onFirstUse = lazyLoader(import.meta.url);

export const chardet = onFirstUse<typeof import('chardet')>('chardet');
export const cssSelect = onFirstUse<typeof import('css-select')>('css-select');
export const encodings = onFirstUse<typeof import('@exodus/bytes/encoding.js')>('@exodus/bytes/encoding.js');
export const entities = onFirstUse<typeof import('entities/decode')>('entities/decode');
export const htmlparser2 = onFirstUse<typeof import('htmlparser2')>('htmlparser2');
export const parse5 = onFirstUse<typeof import('parse5')>('parse5');
export const sniffer = onFirstUse<typeof import('encoding-sniffer/sniffer')>('encoding-sniffer/sniffer');
