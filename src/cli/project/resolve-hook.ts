type Context = { parentURL?: string | undefined };

/** Resolves the package's name as if this file had asked, which finds the copy that is running. */
export function resolve<Result>(
  specifier: string,
  context: Context,
  next: (specifier: string, context: Context) => Result,
): Result {
  return next(specifier, /^crawlpipe(?:\/|$)/.test(specifier) ? { ...context, parentURL: import.meta.url } : context);
}
