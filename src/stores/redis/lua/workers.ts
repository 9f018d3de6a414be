/** Who is at work. A worker holds its leases and its output files for as long as it keeps calling. */
export const WORKERS = /* lua */ `
local function dismiss(worker, died)
  redis.call('ZREM', key.workers, worker)
  local records, owner = redis.call('HGETALL', key.leases), worker .. ' '
  local places = {}
  for index = 1, #records, 2 do
    local place, record = records[index], records[index + 1]
    if string.sub(record, 1, #owner) == owner then
      local line = string.sub(record, #owner + 1)
      places[#places + 1] = place
      freeSlots(hostToChange(hostNameOf(line)), { place })
      requeue(line, died)
    end
  end
  endLeases(places)
  freeBorrowed(worker)
end

-- When nobody has called for a while, the server may have been away. Live workers then get time to come back.
local function dismissTheDead()
  local graceMs = call.leaseMs / 4
  if now - job.time > graceMs then job.graceUntil = now + graceMs end
  if now < job.graceUntil then return end
  for _, worker in ipairs(redis.call('ZRANGEBYSCORE', key.workers, '-inf', now)) do dismiss(worker, true) end
end

-- The first of this worker's files that another worker took over while it was away.
local function lostOutput()
  for _, name in ipairs(call.outputs) do
    if redis.call('HGET', key.owners, name) ~= me then return name end
  end
end

local function evictingPolicy()
  local memory = redis.pcall('INFO', 'memory')
  return type(memory) == 'string' and string.match(memory, 'maxmemory_policy:(allkeys%S*)')
end

local function join(lastCall)
  dismiss(me, false)
  redis.call('ZADD', key.workers, now + call.leaseMs, me)
  for _, name in ipairs(call.outputs) do redis.call('HSET', key.owners, name, me) end
  if not call.joined and redis.call('ZCOUNT', key.workers, now, '+inf') == 1 then endLongPauses() end
  job.joins = job.joins + 1
  return { number = job.joins, lastCall = lastCall, creator = job.creator }
end

-- Answers with the holder's deadline, which moves on if the holder is alive.
function operations.own(name)
  local holder = redis.call('HGET', key.owners, name)
  local deadline = holder and holder ~= me and redis.call('ZSCORE', key.workers, holder)
  if deadline then return deadline end
  redis.call('HSET', key.owners, name, me)
end
`;
