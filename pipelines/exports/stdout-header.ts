// The rounds of `--every` are processes that share one stdout, whose reader must get one header. The parent sets this
// variable, and passes on the value that a round sends it.
const VARIABLE = 'CRAWLPIPE_STDOUT_HEADER';

/** The header of a stream that several writers use in turn. */
export interface SharedHeader {
  /** None until a writer has sent it. */
  readonly columns: readonly string[];
  onSent(columns: readonly string[]): void;
}

/** `undefined` unless this process is such a round. */
export function stdoutHeader(): SharedHeader | undefined {
  const known = process.env[VARIABLE];
  if (known === undefined || process.send === undefined) return undefined;
  return {
    columns: JSON.parse(known) as string[],
    onSent: (columns) => void process.send?.({ [VARIABLE]: JSON.stringify(columns) }, () => {}),
  };
}
