/** A step of a path: a key, an index that counts from the end if it is negative, or every member. */
export type Step = string | number | typeof EVERY;

/** A path such as `data.items[0].name`. */
export interface Path {
  readonly steps: readonly Step[];
  /** Whether it starts with `$`, and so from the whole document even inside a row. */
  readonly isFromRoot: boolean;
}

const EVERY = Symbol('every');
const STEP = /\.?\[(?:(?<index>-?\d+)|(?<every>\*?)|"(?<double>[^"]*)"|'(?<single>[^']*)')\]|(?:^|\.)(?<key>[^.[\]]+)/y;

export function readPath(text: string): Path {
  const isFromRoot = /^\$(?:$|[.[])/.test(text);
  const source = text === '.' ? '' : text.slice(Number(isFromRoot));
  const steps: Step[] = [];
  for (let at = 0; at < source.length; at = STEP.lastIndex) {
    STEP.lastIndex = at;
    const { index, double, single, key } = STEP.exec(source)?.groups ?? refuse(text);
    steps.push(index === undefined ? (double ?? single ?? (key === '*' ? undefined : key) ?? EVERY) : Number(index));
  }
  return { steps, isFromRoot };
}

function refuse(text: string): never {
  throw new Error(`"${text}" is not a path. Write it like data.items[0].name, with ["a.b"] for a key that has a dot.`);
}

/**
 * The values at the end of a path. A key goes into each member of a list, since pages often have one thing where
 * others have several. `expand` gives the object that another one stands for.
 */
export function follow(
  starts: readonly unknown[],
  steps: readonly Step[],
  expand = (value: unknown): unknown => value,
): unknown[] {
  let values = starts;
  for (const step of steps) {
    if (step === EVERY) values = values.flatMap((value) => (isObject(value) ? Object.values(value) : []));
    else if (typeof step === 'number') values = values.map((value) => [value].flat().at(step));
    else values = values.flat().map((value) => ownValue(expand(value), step));
    values = values.filter((value) => value !== undefined);
  }
  return [...values];
}

export function ownValue(value: unknown, key: string): unknown {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}
