import type { Failure } from '../../model/errors.js';
import { movementOf, PROGRESS_NOTE } from '../../model/progress-note.js';
import type { JobStatus, SeenOptions } from '../../model/store.js';
import { parseAddress } from './address.js';
import { ScriptClient } from './script-client.js';
import { markerFor } from './marks.js';
import { type FailedRequest, type List, listOf, type ScriptProgress, toProgress } from './protocol.js';

const FAILURES_SHOWN = 10;

interface StatusReply extends Pick<JobStatus, 'finished' | 'leased' | 'workers' | 'retryable'> {
  progress: ScriptProgress;
  seen: SeenOptions;
  failed: List<string>;
  note: string | false;
}

/** Reads how a job stands, without joining it. */
export async function redisStatus(job: string): Promise<JobStatus> {
  const client = new ScriptClient(parseAddress(job), new AbortController().signal);
  try {
    const call = { purpose: 'status', failures: FAILURES_SHOWN, note: PROGRESS_NOTE };
    const { progress, seen, failed, note, ...rest } = await client.call<StatusReply>(call);
    const failures = listOf(failed).map((text) => JSON.parse((JSON.parse(text) as FailedRequest).failure) as Failure);
    const counted = toProgress(progress, markerFor(seen));
    const movement = movementOf(note || undefined, counted.counts.pages, rest.workers);
    return { ...rest, ...counted, seen: seen.kind, failures, ...movement };
  } finally {
    client.close();
  }
}
