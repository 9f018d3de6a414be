import { fillName, type Receipt, type Row, type SinkContext, type SinkDriver } from '../src/index.js';

/** An output that is open. */
export interface Writer {
  /** Where the output stands once it is open. */
  readonly receipt?: Receipt | undefined;
  write(rows: readonly Row[]): Promise<Receipt> | Receipt;
  close(committed: boolean): Promise<void> | void;
}

export type Opener = () => Promise<Writer> | Writer;

/**
 * Looks at an output without changing it, and throws if it cannot be used. What it returns opens the output. A file's
 * `name` has its placeholders filled.
 */
export type Inspect = (context: SinkContext, name: string) => Promise<Opener>;

/** A driver whose code and libraries `inspect` loads, so that a sink costs nothing until a crawl uses it. */
export function onDemand(
  identity: Omit<SinkDriver, keyof Writer | 'check' | 'open'>,
  inspect: Inspect,
  explain: (name: string, error: unknown) => Error,
): SinkDriver {
  let open: Opener | undefined;
  let writer: Writer | undefined;
  let { name } = identity;

  function inspectNamed(context: SinkContext): Promise<Opener> {
    if (identity.path !== undefined) name = fillName(identity.name, context);
    return inspect(context, name);
  }

  async function explained<T>(step: () => Promise<T> | T): Promise<T> {
    try {
      return await step();
    } catch (error) {
      throw explain(name, error);
    }
  }

  async function receiptOf(step: () => Promise<Receipt | void> | Receipt): Promise<Receipt | void> {
    const receipt = await explained(step);
    const afterCommit = receipt?.afterCommit;
    return afterCommit === undefined ? receipt : { ...receipt, afterCommit: () => receiptOf(afterCommit) };
  }

  return {
    ...identity,
    check: (context) => explained(async () => void (open = await inspectNamed(context))),
    open: (context) =>
      explained(async () => {
        const checked = open ?? (await inspectNamed(context));
        open = undefined;
        writer = await checked();
        return writer.receipt;
      }),
    write: (rows) => receiptOf(() => writer!.write(rows)),
    close(committed) {
      const opened = writer;
      writer = undefined;
      return explained(() => opened?.close(committed));
    },
  };
}
