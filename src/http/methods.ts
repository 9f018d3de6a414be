const IDEMPOTENT: ReadonlySet<string> = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);

/** Whether sending a request twice does no more than sending it once (RFC 9110 §9.2.2). */
export function isRepeatable(method: string): boolean {
  return IDEMPOTENT.has(method);
}
