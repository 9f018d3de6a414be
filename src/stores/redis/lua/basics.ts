/** The version of the keys' layout. A job of a later one is refused, and one of format 1 needs no change. */
const FORMAT = 2;

/** What every other piece uses: the call, the job's record, and the clock. */
export const BASICS = /* lua */ `
local FORMAT = ${FORMAT}
local call = cjson.decode(ARGV[1])
local me = call.worker
local operations = {}
local job, now

-- For lists that may be longer than Lua's stack. The chunk size is even, so pairs stay together.
local function callWithAll(command, name, values)
  for first = 1, #values, 1000 do
    redis.call(command, name, unpack(values, first, math.min(first + 999, #values)))
  end
end

local function append(list, first, second)
  list[#list + 1] = first
  list[#list + 1] = second
end

local function countOf(name)
  return job.counts[name] or 0
end

local function addCount(name, amount)
  local sum = countOf(name) + amount
  job.counts[name] = sum ~= 0 and sum or nil
end

local function keysInUse()
  return redis.call('EXISTS', unpack(KEYS, 2))
end

-- The server's clock, in milliseconds. If it is set back, the job's time goes on from where it was.
local function readClock()
  local time = redis.call('TIME')
  now = time[1] * 1000 + math.floor(time[2] / 1000) + job.skew
  if now < job.time then
    job.skew = job.skew + job.time - now
    now = job.time
  end
end

local function beginRun(run)
  job.run, job.finished, job.counts = run, false, {}
  job.queued, job.leased, job.admitted, job.seenSize = 0, 0, 0, 0
  job.places, job.turns, job.hungry = 0, 0, nil
end

local function createJob()
  job = { creator = me, seen = call.seen or { kind = 'exact' }, keysInUse = 0 }
  job.time, job.skew, job.graceUntil, job.joins, job.noteVersion = 0, 0, 0, 0, 0
  beginRun(me)
end

-- Only this script adds and removes the job's keys, so another number of them means that some were lost.
local function loadJob()
  local saved = redis.call('GET', key.job)
  if not saved then return keysInUse() > 0 and 'damaged' or nil end
  local isJson
  isJson, job = pcall(cjson.decode, saved)
  if not isJson or type(job) ~= 'table' or type(job.format) ~= 'number' then return 'garbled' end
  if job.format > FORMAT then return 'newer', job.format end
  if job.keysInUse ~= keysInUse() then return 'damaged' end
end

local function saveJob()
  job.format, job.time, job.keysInUse = FORMAT, now, keysInUse()
  redis.call('SET', key.job, cjson.encode(job))
end

local function progress()
  return { counts = job.counts, queued = job.queued, seenSize = job.seenSize }
end
`;
