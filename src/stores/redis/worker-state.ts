import type {
  Commit,
  Fingerprint,
  JobState,
  Leased,
  MetadataChanges,
  Progress,
  SeenOptions,
} from '../../model/store.js';
import type { Address } from './address.js';
import { flatten } from './commit.js';
import { refusalError, rewoundError } from './errors.js';
import { HeldLeases } from './held-leases.js';
import { HeldSlots } from './held-slots.js';
import { ReplayLog } from './replay-log.js';
import { Reports } from './reports.js';
import { type Mark, type SeenMarker, markerFor } from './marks.js';
import { type Reply, type StateResult, toNotes, toProgress } from './protocol.js';
import type { Operation, SessionOwner } from './session.js';

/** What one worker knows of its job and owes to it, kept in step with each reply. */
export class WorkerState implements SessionOwner {
  readonly reports = new Reports();
  readonly heldSlots = new HeldSlots(this.reports);
  readonly heldLeases = new HeldLeases(this.heldSlots);
  readonly replayLog = new ReplayLog();
  /** The files that it has reserved. */
  readonly outputs: string[] = [];
  readonly #address: Address;
  readonly #order: string;
  readonly #seen: SeenOptions | undefined;
  #marker: SeenMarker;
  /** How many marks the call that is being made has. */
  #marks = 0;
  #latest!: Reply;
  #run: string | undefined;
  #noteVersion = 0;
  #othersNotes = new Map<string, string | undefined>();
  /** What Redis forgot in a restart, oldest first. It goes with the next call. */
  #forgotten: Commit[] = [];
  #rewound = false;

  constructor(address: Address, order: string, seen: SeenOptions | undefined) {
    this.#address = address;
    this.#order = order;
    this.#seen = seen;
    this.#marker = markerFor(seen ?? { kind: 'exact' });
  }

  get progress(): Progress {
    return toProgress(this.#latest.progress, this.#marker);
  }

  /** Whether another worker has started the job anew. The script then performs nothing for this one. */
  get isLeftBehind(): boolean {
    return this.#run !== this.#latest.run;
  }

  readonly mark = (fingerprint: Fingerprint): Mark => {
    this.#marks++;
    return this.#marker.mark(fingerprint);
  };

  /** Takes the job as it stands now, whichever run that is. */
  adopt({ finished, seen, notes }: StateResult): JobState {
    if (!finished && this.#seen !== undefined && this.#seen.kind !== seen.kind)
      throw refusalError('seen', seen.kind, this.#address);
    this.#run = this.#latest.run;
    this.#marker = markerFor(seen);
    this.#othersNotes.clear();
    const present = notes?.filter((note): note is [string, string] => note[1] !== false);
    return { ...this.progress, runId: this.#run, finished, metadata: new Map(present) };
  }

  /** What the frontier has not been told yet. */
  takeNews(): Pick<Leased, 'metadata' | 'rewound' | 'progress'> {
    const metadata = this.#othersNotes.size > 0 ? this.#othersNotes : undefined;
    const news = { metadata, rewound: this.#rewound, progress: this.progress };
    if (metadata !== undefined) this.#othersNotes = new Map();
    this.#rewound = false;
    return news;
  }

  /** Whether another worker has changed a note about `subject` that the frontier has not been told of. */
  hasNewsOf(subject: string): boolean {
    return [...this.#othersNotes.keys()].some((name) => name.endsWith(subject));
  }

  addNews(metadata: MetadataChanges): void {
    for (const [name, text] of metadata) this.#othersNotes.set(name, text);
  }

  commitOperation(commit: Commit): Operation {
    return ['commit', flatten(commit, this.heldLeases, this.mark)];
  }

  committed(commit: Commit, call: number): void {
    this.replayLog.record(call, commit);
    for (const name of commit.metadata.keys()) this.#othersNotes.delete(name);
  }

  preamble(): Operation[] {
    this.#marks = 0;
    const operations = this.#forgotten.map((commit) => this.commitOperation(commit));
    const reports = this.reports.toSend();
    return reports.length === 0 ? operations : [...operations, ['report', reports]];
  }

  callFields(): object {
    return {
      run: this.#run,
      order: this.#order,
      seen: this.#seen,
      outputs: this.outputs,
      noteVersion: this.#noteVersion,
      marks: this.#marks,
      layerEnds: this.#marker.layerEnds(),
    };
  }

  onReply(reply: Reply, call: number): void {
    this.#latest = reply;
    if (reply.joined !== undefined) {
      this.heldLeases.loseAll();
      if (reply.joined.lastCall < call - 1) this.#rewind(reply.joined.lastCall);
    } else if (reply.results === undefined) {
      this.#marker.grow(reply.progress.seenSize + this.#marks);
    } else {
      this.reports.answered();
      this.#takeNotes(reply);
      for (const commit of this.#forgotten.splice(0)) this.committed(commit, call);
    }
  }

  #takeNotes(reply: Reply): void {
    this.#noteVersion = reply.noteVersion!;
    if (reply.notes === undefined) return;
    const metadata = toNotes(reply.notes);
    this.replayLog.overwritten(metadata);
    this.addNews(metadata);
  }

  #rewind(lastCall: number): void {
    const forgotten = this.replayLog.takeAfter(lastCall);
    // Another run is here the one before this worker's, whose end must not pass for its own.
    if (forgotten === undefined || (this.#run !== undefined && this.isLeftBehind)) throw rewoundError(this.#address);
    this.#forgotten.unshift(forgotten);
    this.#noteVersion = 0;
    this.#rewound = true;
  }
}
