import type { Document } from '../document.js';
import { SelectorFault } from './parse.js';
import { perDocument, type Test } from './steps.js';

/** Each element's place among its siblings, from 1, counted from the start and from the end. */
interface Places {
  fromStart: Int32Array;
  fromEnd: Int32Array;
}

/** Siblings are counted together if they are in one group. Those in none (-1) have no place. */
type GroupOf = (document: Document, node: number) => number;

function placesBy(groupOf: GroupOf): (document: Document) => Places {
  return perDocument((document) => {
    const fromStart = new Int32Array(document.size);
    const fromEnd = new Int32Array(document.size);
    const counts: number[] = [];
    for (let parent = 0; parent < document.size; parent++) {
      if (document.end(parent) === parent + 1) continue;
      const children = document
        .children(parent)
        .filter((node) => document.isElement(node) && groupOf(document, node) >= 0);
      for (const child of children) counts[groupOf(document, child)] = 0;
      for (const child of children) fromStart[child] = ++counts[groupOf(document, child)]!;
      for (const child of children) fromEnd[child] = counts[groupOf(document, child)]! - fromStart[child]! + 1;
    }
    return { fromStart, fromEnd };
  });
}

const amongChildren = placesBy(() => 0);
const amongType = placesBy((document, node) => document.type(node));

const POSITION = /^(?:(first|last|only)|nth(-last)?)-(child|of-type)$/;

/** The test for `:first-child`, `:nth-last-of-type(2n)` and their kin; `undefined` for another pseudo-class. */
export function positionTest(
  name: string,
  argument: string | null,
  compile: (query: string) => Test,
): Test | undefined {
  const [, fixed, last, among] = POSITION.exec(name) ?? [];
  if (among === undefined) return undefined;
  if ((fixed === undefined) === (argument === null)) {
    throw new SelectorFault(`:${name} ${fixed === undefined ? 'needs an' : 'takes no'} argument`, `:${name}`);
  }
  const [, formula = '1', filter] = /^([^]*?)(?:\sof\s([^]+))?$/.exec(argument ?? '1') ?? [];
  const passes = filter === undefined ? undefined : compile(filter);
  const siblings = among === 'child' ? amongChildren : amongType;
  const places = passes ? placesBy((document, node) => (passes(document, node, 0) ? 0 : -1)) : siblings;

  if (fixed === 'only') {
    return (document, node) => places(document).fromStart[node] === 1 && places(document).fromEnd[node] === 1;
  }
  const side = fixed === 'last' || last !== undefined ? 'fromEnd' : 'fromStart';
  const fits = formulaTest(formula, name);
  return (document, node) => fits(places(document)[side][node]!);
}

function formulaTest(formula: string, name: string): (place: number) => boolean {
  const plain = formula
    .toLowerCase()
    .replaceAll(/\s/g, '')
    .replace(/^odd$/, '2n+1')
    .replace(/^even$/, '2n');
  const match = /^(?:([+-]?)(\d*)n([+-]\d+)?|([+-]?\d+))$/.exec(plain);
  if (match === null)
    throw new SelectorFault(`"${formula}" is not a position such as 2, odd or 3n+1`, `:${name}(${formula}`);
  const [, sign, digits, offset = '0', only] = match;
  const stride = only === undefined ? Number(`${sign}${digits || 1}`) : 0;
  const first = Number(only ?? offset);
  if (stride === 0) return (place) => place > 0 && place === first;
  return (place) => place > 0 && (place - first) % stride === 0 && (place - first) / stride >= 0;
}
