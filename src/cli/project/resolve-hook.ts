import type { ResolveHook } from 'node:module';

/** Resolves the package's name as if this file had asked, which finds the copy that is running. */
export const resolve: ResolveHook = (specifier, context, next) =>
  next(specifier, /^crawlpipe(?:\/|$)/.test(specifier) ? { ...context, parentURL: import.meta.url } : context);
