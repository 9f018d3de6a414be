/** A file that is there, and has content. */
export interface Stored {
  readonly size: number;
  readonly mtimeMs: number;
  /** Its MD5 in hex. For an object that others uploaded in parts, its ETag. */
  checksum(signal?: AbortSignal): Promise<string>;
}

/** A folder or a bucket. Paths are relative to it, with `/` between folders. No reader sees half of a file. */
export interface Storage {
  /** Throws unless files can be stored. Stores none. */
  check(): Promise<void>;
  find(path: string): Promise<Stored | undefined>;
  /** The names of the files in the folder of `start` that begin as its last part does. */
  list(start: string): AsyncIterable<string>;
  /** The path on this machine of a stored file: its own, or `spare` once it is copied there. */
  fetch(path: string, spare: string): Promise<string>;
  /** Stores the whole file at `draft`, which it may move away. A `durable` one is on disk before it has its name. */
  publish(
    draft: string,
    path: string,
    file: { checksum?: string | undefined; durable?: boolean | undefined },
  ): Promise<void>;
  /** Makes the names of files outlive a power cut, and with `bytes` their content too. */
  sync(paths: readonly string[], what?: { bytes: boolean }): Promise<void>;
  remove(path: string): Promise<void>;
  close(): void;
}
