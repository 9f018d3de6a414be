/** What happens to a job as a whole: finishing, starting anew, retrying its failures, and saying how it stands. */
export const LIFECYCLE = /* lua */ `
local OUTLIVES_RUN = { [key.job] = true, [key.workers] = true, [key.calls] = true, [key.owners] = true }
local HISTORY = { [key.pages] = true, [key.links] = true, [key.items] = true }

function operations.finish()
  if job.queued == 0 and job.leased == 0 then job.finished = true end
end

function operations.restart(ask)
  if not job.finished then return end
  for _, name in ipairs(KEYS) do
    if not (OUTLIVES_RUN[name] or ask.notes and HISTORY[name]) then redis.call('UNLINK', name) end
  end
  hosts, unfiled = {}, {}
  beginRun(ask.run)
  job.counts = ask.counts or {}
  saveNotes(ask.notes or {})
  job.seen = call.seen or job.seen
end

function operations.state()
  return { finished = job.finished, seen = job.seen, failed = redis.call('LLEN', key.failed), notes = notesSince(-1) }
end

function operations.retryFailed(most)
  for _, text in ipairs(redis.call('LPOP', key.failed, most) or {}) do
    local failed = cjson.decode(text)
    enqueue(failed.head, failed.body, 0)
    if failed.code then
      addCount('failed', -1)
      addCount('failed/' .. failed.code, -1)
    end
  end
end

local function status()
  return {
    progress = progress(),
    finished = job.finished,
    leased = job.leased,
    workers = redis.call('ZCOUNT', key.workers, now, '+inf'),
    seen = job.seen,
    retryable = redis.call('LLEN', key.failed),
    failed = redis.call('LRANGE', key.failed, 0, call.failures - 1),
    note = redis.call('HGET', key.notes, call.note),
  }
end
`;
