import { FIRST_ELEMENT } from './layout.js';
import { MAX_NAMES, tooManyNames } from './limits.js';

/** Every element that the standard's parser treats specially, and the other common ones. */
export const WELL_KNOWN = words(`
  a abbr address annotation-xml applet area article aside audio b base basefont bgsound big blockquote body br button
  caption center circle cite code col colgroup dd defs desc details dialog dir div dl dt em embed fieldset figcaption
  figure font footer foreignobject form frame frameset g h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe image img
  input ins kbd keygen label legend li link listing main marquee math menu meta mi mn mo ms mtext
  nav nobr noembed noframes noscript object ol optgroup option p param path picture plaintext pre rb rect rp rt rtc ruby s samp script
  search section select small source span strike strong style sub summary sup svg table tbody td template textarea
  tfoot th thead time title tr track tt u ul use var video wbr xmp`);

const WELL_KNOWN_TYPES = new Map(WELL_KNOWN.map((name, index) => [name, FIRST_ELEMENT + index]));

/** The first type that each document gives out for itself. */
export const FIRST_OWN_TYPE = FIRST_ELEMENT + WELL_KNOWN.length;

export function words(list: string): string[] {
  return list.trim().split(/\s+/);
}

/** The type of a well-known element, which is the same in every document. */
export function typeOf(name: string): number {
  const type = WELL_KNOWN_TYPES.get(name);
  if (type === undefined) throw new RangeError(`<${name}> is not among the well-known elements`);
  return type;
}

/** A test for the well-known elements in `list`. */
export function typeSet(list: string): (type: number) => boolean {
  const members = new Uint8Array(FIRST_OWN_TYPE);
  for (const name of words(list)) members[typeOf(name)] = 1;
  return (type) => type < FIRST_OWN_TYPE && members[type] === 1;
}

export function isLetter(byte: number): boolean {
  return (byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a;
}

/** HTML folds the case of ASCII letters only. */
export function lowerAscii(name: string): string {
  return /[A-Z]/.test(name) ? name.replaceAll(/[A-Z]+/g, (letters) => letters.toLowerCase()) : name;
}

/** Gives each element name in one document a number. */
export class Names {
  readonly own: string[];
  #types: Map<string, number> | undefined;

  constructor(own: readonly string[] = []) {
    this.own = [...own];
  }

  nameOf(type: number): string {
    return type < FIRST_OWN_TYPE ? WELL_KNOWN[type - FIRST_ELEMENT]! : this.own[type - FIRST_OWN_TYPE]!;
  }

  /** The type of `name`, or -1 if it has none. */
  find(name: string): number {
    return WELL_KNOWN_TYPES.get(name) ?? this.#ownTypes().get(name) ?? -1;
  }

  /** The type of `name`, which is made if need be. */
  add(name: string): number {
    let type = this.find(name);
    if (type < 0 && this.own.length === MAX_NAMES) throw tooManyNames();
    if (type < 0) this.#ownTypes().set(name, (type = FIRST_OWN_TYPE + this.own.push(name) - 1));
    return type;
  }

  #ownTypes(): Map<string, number> {
    return (this.#types ??= new Map(this.own.map((name, index) => [name, FIRST_OWN_TYPE + index])));
  }
}

export const isVoid = typeSet(
  'area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr',
);
export const holdsRawText = typeSet('iframe noembed noframes plaintext script style xmp');

export const isControl = typeSet('button input select textarea');
