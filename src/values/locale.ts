import { usageError } from '../model/errors.js';
import { Recent } from '../model/recent.js';

/** A page may name its own locale, so there may be any number of them. */
const MAX_LOCALES = 100;

/** Remembers what `build` gives for the keys that were used lately. */
export function remembered<Value>(build: (key: string) => Value): (key: string) => Value {
  const built = new Recent<{ value: Value }>(MAX_LOCALES);
  return (key) => {
    let entry = built.get(key);
    if (entry === undefined) built.set(key, (entry = { value: build(key) }));
    return entry.value;
  };
}

const supported = remembered((tag): string | undefined => {
  try {
    return Intl.NumberFormat.supportedLocalesOf(tag.replaceAll('_', '-'))[0];
  } catch {
    return undefined;
  }
});

/** The tag as `Intl` takes it. `Intl` itself would read an unknown language as this machine's. */
export function checkedLocale(owner: string, tag: string | undefined): string | undefined {
  const locale = tag === undefined ? undefined : supported(tag);
  if (tag === undefined || locale !== undefined) return locale;
  throw usageError(`${owner}: "${tag}" is not a locale. Write it like de or pt-BR.`);
}
