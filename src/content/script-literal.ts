import type { AnyNode, Property } from 'acorn';
import { onFirstUse } from '../document/libraries.js';
import type { Json } from '../model/json.js';
import { MAX_DEPTH, MAX_LENGTH, tooDeep, tooLarge } from './limits.js';

export const acorn = onFirstUse<typeof import('acorn')>('acorn');

/** Functions that only decode their one argument. Ours are called, never the page's. */
const DECODERS: Readonly<Record<string, (text: string, depth: number) => Json | undefined>> = {
  'JSON.parse': (text, depth) => literalIn(text, 'whole', depth + 1),
  decodeURIComponent,
  unescape,
};

/**
 * The value of the JavaScript literal that is the whole of `source`, or its start. Nothing is run: what only code could
 * work out, such as a call or a variable, is `undefined`.
 */
export function literalIn(source: string, extent: 'whole' | 'start', depth = 0): Json | undefined {
  if (source.length > MAX_LENGTH) throw tooLarge('a script');
  let node: AnyNode;
  try {
    node = acorn().parseExpressionAt(source, 0, { ecmaVersion: 'latest', preserveParens: true });
  } catch (error) {
    if (error instanceof RangeError || String(error).includes('stack space')) throw tooDeep("a script's data");
    return undefined;
  }
  if (extent === 'whole') return source.slice(node.end).trim() === '' ? valueOf(node, depth) : undefined;
  // In `var a = {}, b = 2` the parser reads on past the comma.
  return valueOf(node.type === 'SequenceExpression' ? node.expressions[0]! : node, depth);
}

function valueOf(node: AnyNode, depth: number): Json | undefined {
  if (depth > MAX_DEPTH) throw tooDeep("a script's data");
  const inner = (child: AnyNode): Json | undefined => valueOf(child, depth + 1);
  switch (node.type) {
    case 'ObjectExpression': {
      const members = node.properties.filter((member): member is Property => member.type === 'Property');
      // `fromEntries` defines each key, so `__proto__` stays data.
      return Object.fromEntries(
        members.flatMap(({ key, computed, value }) => {
          const name = key.type === 'Identifier' && !computed ? key.name : inner(key);
          return typeof name === 'string' || typeof name === 'number' ? [[name, inner(value)]] : [];
        }),
      );
    }
    case 'ArrayExpression':
      return node.elements.map((element) => (element && inner(element)) ?? null);
    case 'Literal':
      if (node.regex !== undefined) return undefined;
      if (typeof node.value === 'bigint') return exactInteger(String(node.value));
      return typeof node.value === 'number' && /^[1-9]\d*$/.test(node.raw!)
        ? exactInteger(node.raw!)
        : (node.value as Json);
    case 'TemplateLiteral':
      return node.expressions.length === 0 ? node.quasis[0]!.value.cooked : undefined;
    case 'ParenthesizedExpression':
      return inner(node.expression);
    case 'AssignmentExpression':
      return node.operator === '=' ? inner(node.right) : undefined;
    case 'UnaryExpression': {
      const value = inner(node.argument);
      if (typeof value === 'number') return { '-': -value, '+': value, '!': !value }[node.operator as string];
      const isLong = node.argument.type === 'Literal' && /^\d/.test(node.argument.raw!) && typeof value === 'string';
      return isLong && node.operator === '-' ? `-${value}` : undefined;
    }
    case 'CallExpression': {
      const name = nameOf(node.callee);
      const argument = node.arguments.length === 1 ? inner(node.arguments[0]!) : undefined;
      if (name === 'Object.freeze') return argument;
      return typeof argument === 'string' && Object.hasOwn(DECODERS, name) ? decode(name, argument, depth) : undefined;
    }
    default:
      return undefined;
  }
}

function decode(name: string, text: string, depth: number): Json | undefined {
  try {
    return DECODERS[name]!(text, depth);
  } catch (error) {
    if (error instanceof URIError) return undefined;
    throw error;
  }
}

function nameOf(callee: AnyNode): string {
  if (callee.type === 'Identifier') return callee.name;
  const isDotted = callee.type === 'MemberExpression' && !callee.computed && callee.object.type === 'Identifier';
  return isDotted ? `${nameOf(callee.object)}.${nameOf(callee.property)}` : '';
}

function exactInteger(digits: string): number | string {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : digits;
}
