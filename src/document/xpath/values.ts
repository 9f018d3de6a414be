import type { Document } from '../document.js';
import type { Items } from './items.js';
import type { Scalar } from './syntax.js';

export type Value = Scalar | Items;
export type ValueType = 'string' | 'number' | 'boolean' | 'nodes';

/** A compiled expression. `position`, from 1, is the place of `item` in a list of `size`. */
export type Evaluate<Result = Value> = (document: Document, item: number, position: number, size: number) => Result;

const NUMBER = /^[ \t\r\n]*-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?[ \t\r\n]*$/;

export function toNumber(value: Scalar): number {
  return typeof value !== 'string' || NUMBER.test(value) ? Number(value) : Number.NaN;
}

/** XPath writes no exponents. Fifteen digits, as libxml2 gives, hide the noise in sums such as 0.1 + 0.2. */
export function toText(value: Scalar): string {
  if (typeof value !== 'number' || Number.isSafeInteger(value) || !Number.isFinite(value)) return String(value);
  return value.toLocaleString('en-US', { useGrouping: false, maximumSignificantDigits: 15 });
}

/** A result as Scrapy's `get()` gives it, which is how Python prints it: `3.0`, `nan`, and `1` for true. */
export function toResult(value: Scalar): string {
  if (typeof value !== 'number') return typeof value === 'string' ? value : String(Number(value));
  if (!Number.isFinite(value))
    return String(value)
      .slice(0, value < 0 ? 4 : 3)
      .toLowerCase();
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  if (Math.abs(value) >= 1e16 || Math.abs(value) < 1e-4) return value.toExponential().replace(/(?<=e.)\d$/, '0$&');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
