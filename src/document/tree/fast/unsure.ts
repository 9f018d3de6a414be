/** Thrown often and always caught, so there is only one, and no stack is collected for it. */
export const UNSURE = new Error('this markup needs the full HTML parser');

/** Gives the page up to parse5. */
export function unsure(): never {
  throw UNSURE;
}
