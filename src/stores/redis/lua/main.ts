/**
 * One call: a worker's heartbeat and its operations, numbered so that a repeat does nothing twice. A script cannot
 * be undone, so whatever refuses a call does so before its first write. That write adds data, which makes it the
 * place where a full server refuses too.
 */
export const MAIN = /* lua */ `
local function refuse(refusal, detail)
  return cjson.encode({ refusal = refusal, detail = detail })
end

local function save()
  saveArrivals()
  saveHosts()
  saveJob()
end

-- A worker that still belongs to the run before may only catch up.
local function perform()
  local results = {}
  for index, operation in ipairs(call.operations) do
    local name, argument = operation[1], operation[2]
    results[index] = (call.run == job.run or name == 'state' or name == 'own') and operations[name](argument) or false
  end
  return results
end

local function work()
  local lastCall = tonumber(redis.call('HGET', key.calls, me)) or 0
  if lastCall >= call.number then return redis.call('HGET', key.calls, me .. ' reply') end

  -- Calls that the worker has had answers to are missing if the server restarted with an older state.
  local isRewound = lastCall < call.number - 1
  local mustJoin = isRewound or not redis.call('ZSCORE', key.workers, me)
  if mustJoin then
    local policy, output = evictingPolicy(), not isRewound and lostOutput()
    if policy then return refuse('evicting', policy) end
    if output then return refuse('taken', output) end
  end

  redis.call('ZADD', key.workers, now + call.leaseMs, me)
  dismissTheDead()
  local reply = {}
  if mustJoin then
    reply.joined = join(lastCall)
  elseif marksFit() then
    reply.notes = notesSince(call.noteVersion)
    reply.results = perform()
    reply.noteVersion = job.noteVersion
  end
  reply.run, reply.progress = job.run, progress()
  local text = cjson.encode(reply)
  redis.call('HSET', key.calls, me, call.number, me .. ' reply', text)
  save()
  return text
end

-- It starts by removing data, so a full server takes it.
local function leave()
  dismiss(me, false)
  redis.call('HDEL', key.calls, me, me .. ' reply')
  save()
  return '{}'
end

local refusal, detail = loadJob()
if refusal then return refuse(refusal, detail) end
if call.creator and not (job and job.creator == call.creator) then return refuse('vanished') end
if not job then
  if call.purpose ~= 'work' then return refuse('missing') end
  createJob()
end
readClock()
if call.purpose == 'status' then return cjson.encode(status()) end
return call.purpose == 'leave' and leave() or work()
`;
