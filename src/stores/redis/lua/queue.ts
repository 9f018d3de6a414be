/**
 * A waiting request is one line of text, "host rank place deaths id request", and `queue` sorts the lines of all
 * hosts. The rank orders priorities; the place orders arrivals, and names the request's lease.
 */
export const QUEUE = /* lua */ `
local MIDDLE_PLACE = 2 ^ 43
local SUSPECT_DEATHS = 2
local arrivals = {}

local function placeOf(line)
  return string.match(line, '^%S* %x* (%x+)')
end

local function hostNameOf(line)
  return string.match(line, '^%S*')
end

local function arrive(line)
  hostToChange(hostNameOf(line))
  append(arrivals, '0', line)
end

local function saveArrivals()
  callWithAll('ZADD', key.queue, arrivals)
  arrivals = {}
end

-- "head" is the host and the rank, "body" the id and the request.
local function enqueue(head, body, delayMs)
  job.places, job.queued, job.finished = job.places + 1, job.queued + 1, false
  local place = MIDDLE_PLACE + (call.order == 'dfs' and -job.places or job.places)
  local line = head .. string.format(' %011x 0 ', place) .. body
  if delayMs > 0 then redis.call('ZADD', key.delayed, now + delayMs, line) else arrive(line) end
end

-- Puts a leased request back in its old place. One that keeps being held by workers that die is set aside.
local function requeue(line, holderDied)
  local head, deaths, body = string.match(line, '^(%S* %x* %x+ )(%d+)(.*)$')
  deaths = tonumber(deaths) + (holderDied and 1 or 0)
  line = head .. deaths .. body
  job.queued = job.queued + 1
  if deaths >= SUSPECT_DEATHS then redis.call('RPUSH', key.suspects, line) else arrive(line) end
end

local function takeDue(name)
  local due = redis.call('ZRANGEBYSCORE', name, '-inf', now, 'LIMIT', 0, 1000)
  callWithAll('ZREM', name, due)
  return due
end

local function wakeDue()
  for _, line in ipairs(takeDue(key.delayed)) do arrive(line) end
  for _, name in ipairs(takeDue(key.resting)) do hostToChange(name) end
end

local function msUntilDue(name)
  local due = redis.call('ZRANGE', name, 0, 0, 'WITHSCORES')[2]
  return due and math.max(1, math.ceil(due - now)) or math.huge
end
`;
