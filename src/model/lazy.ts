import { createRequire } from 'node:module';

/**
 * Makes the `onFirstUse` of the module at `url`. What that is given to load costs nothing until it is called for.
 *
 * @example
 * const onFirstUse = lazyLoader(import.meta.url);
 * const parse5 = onFirstUse<Parse5>('parse5');
 */
export function lazyLoader(url: string): <Module>(name: string) => () => Module {
  return <Module>(name: string) => once(() => createRequire(url)(name) as Module);
}

/** Calls `make` when its result is first wanted. */
export function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => (made ??= { value: make() }).value;
}
