import type { Receipt, Row, SinkContext, SinkDriver } from '../src/index.js';

/** An output that is open. */
export interface Writer {
  /** Where the output stands once it is open. */
  readonly receipt?: Receipt | undefined;
  write(rows: readonly Row[]): Promise<Receipt> | Receipt;
  close(committed: boolean): Promise<void> | void;
}

export type Opener = () => Promise<Writer> | Writer;

/** Looks at an output without changing it, and throws if it cannot be used. What it returns opens the output. */
export type Inspect = (context: SinkContext) => Promise<Opener>;

/** A driver whose code and libraries `inspect` loads, so that a sink costs nothing until a crawl uses it. */
export function onDemand(
  identity: Omit<SinkDriver, keyof Writer | 'check' | 'open'>,
  inspect: Inspect,
  explain: (name: string, error: unknown) => Error,
): SinkDriver {
  let open: Opener | undefined;
  let writer: Writer;

  async function explained<T>(step: () => Promise<T> | T): Promise<T> {
    try {
      return await step();
    } catch (error) {
      throw explain(identity.name, error);
    }
  }

  async function receiptOf(step: () => Promise<Receipt | void> | Receipt): Promise<Receipt | void> {
    const receipt = await explained(step);
    const afterCommit = receipt?.afterCommit;
    return afterCommit === undefined ? receipt : { ...receipt, afterCommit: () => receiptOf(afterCommit) };
  }

  return {
    ...identity,
    check: (context) => explained(async () => void (open = await inspect(context))),
    open: (context) =>
      explained(async () => {
        const checked = open ?? (await inspect(context));
        open = undefined;
        writer = await checked();
        return writer.receipt;
      }),
    write: (rows) => receiptOf(() => writer.write(rows)),
    close: (committed) => explained(() => writer.close(committed)),
  };
}
