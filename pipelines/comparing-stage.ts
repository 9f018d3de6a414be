import { eachItem, type ItemContext, type ItemFunction, type ItemStage, usageError } from '../src/index.js';

type Verdict<T> = Awaited<ReturnType<ItemFunction<T>>>;

/**
 * An item stage that compares each item with earlier ones. `prefix` is to start its keys, so that two such stages do
 * not take each other's. An item for which `compare` gives `undefined` has no `what` to compare, and is kept.
 */
export function comparingStage<T extends object>(
  name: string,
  what: string,
  compare: (item: T, prefix: string, context: ItemContext) => Promise<Verdict<T> | undefined>,
): ItemStage {
  let hasWarned = false;
  let prefix: string | undefined;
  return eachItem<T>({
    name,
    open({ ordinal }) {
      if (prefix !== undefined) throw usageError(`One ${name} stage cannot stand in two places. Make one for each.`);
      prefix = `${name}${ordinal}`;
    },
    close: () => void (prefix = undefined),
    async process(item, context) {
      const verdict = await compare(item, prefix!, context);
      if (verdict !== undefined) return verdict;
      if (!hasWarned) context.log.warn(`${name} keeps items that have no ${what} to compare. Is the name right?`);
      hasWarned = true;
      return true;
    },
  });
}
