/** Handing requests out: by priority, hosts taking turns, within the job's limits, and fairly among workers. */
export const LEASING = /* lua */ `
local function grant(host, lines, isProbe)
  local records, places = {}, {}
  for index, line in ipairs(lines) do
    places[index] = placeOf(line)
    append(records, places[index], me .. ' ' .. line)
  end
  callWithAll('HSET', key.leases, records)
  callWithAll('SADD', key.downloads, places)
  host.active, host.started = host.active + #lines, now
  if isProbe then host.probe, host.prober = places[1], me end
  job.queued, job.leased = job.queued - #lines, job.leased + #lines
end

local function takeFromHost(name, rank, most, leased)
  local host = hostToChange(name)
  local isProbe = needsProbe(host)
  local count = (isProbe or host.delay > 0) and 1 or math.min(most, host.limit - host.active)
  local lines = firstWaiting(name .. ' ' .. rank, count)
  if #lines == 0 then return lines end
  callWithAll('ZREM', key.queue, lines)
  grant(host, lines, isProbe)
  if isProbe then leased.probes[host.probe] = true end
  -- The host has had its turn: when it is filed again, it goes to the back.
  host.rank, host.inARow = false, host.goesFirst and host.inARow + 1 or 1
  return lines
end

-- One round shares the room among the ready hosts of the best rank. It returns false if there are none.
local function takeRound(room, leased)
  fileHosts()
  local names, best = {}, nil
  for _, member in ipairs(redis.call('ZRANGE', key.ready, 0, room - 1)) do
    local rank, name = string.match(member, '^(%x*) %x+ (.*)$')
    best = best or rank
    if rank == best then names[#names + 1] = name end
  end
  local taken, longest = {}, 0
  for index, name in ipairs(names) do
    taken[index] = takeFromHost(name, best, math.floor(room / #names), leased)
    longest = math.max(longest, #taken[index])
  end
  for turn = 1, longest do
    for _, lines in ipairs(taken) do leased.lines[#leased.lines + 1] = lines[turn] end
  end
  return longest > 0
end

-- A suspect goes to a worker that holds nothing else, so that one more death is surely its doing.
local function takeSuspect(leased)
  local line = redis.call('LPOP', key.suspects)
  if not line then return end
  local host = hostToChange(hostNameOf(line))
  if not hasFreeSlot(host) or nextStart(host) > now then return redis.call('RPUSH', key.suspects, line) end
  leased.probes[placeOf(line)] = needsProbe(host) or nil
  grant(host, { line }, needsProbe(host))
  leased.lines[1], leased.alone = line, true
end

local function roomUnderLimits(ask)
  if countOf('items') + job.admitted >= ask.maxItems then return 0 end
  return math.min(ask.max, ask.maxPages - countOf('pages') - job.leased)
end

-- A worker frees slots and asks for more in one call, so left alone the first to come would keep them all. The job
-- remembers the worker with the fewest downloads that found too little, and the others meet it halfway.
local function fairShare(ask, workers)
  local hungry = job.hungry
  if hungry and (hungry.worker == me or hungry.expires < now) then job.hungry, hungry = nil, nil end
  local share = math.ceil(job.queued / workers)
  if workers == 1 or not hungry then return math.max(1, share) end
  local level = math.max(hungry.downloads + 1, math.ceil((ask.downloads + ask.released + hungry.downloads) / 2))
  return math.min(math.max(1, share), level - ask.downloads)
end

local function noteHunger(downloads, pollMs)
  if job.hungry and job.hungry.downloads <= downloads then return end
  job.hungry = { worker = me, downloads = downloads, expires = now + 2 * pollMs }
end

local function allArePaused()
  if redis.call('EXISTS', key.paused) == 0 then return false end
  if redis.call('EXISTS', key.ready, key.delayed, key.downloads) > 0 then return false end
  local names = redis.call('ZRANGE', key.resting, 0, redis.call('SCARD', key.paused))
  for _, line in ipairs(redis.call('LRANGE', key.suspects, 0, -1)) do names[#names + 1] = hostNameOf(line) end
  for _, name in ipairs(names) do
    if not isLongPaused(hostToChange(name)) then return false end
  end
  return #names > 0
end

local function endOfJob(ask)
  if job.leased > 0 then return nil end
  if job.queued == 0 then return 'empty' end
  if countOf('pages') >= ask.maxPages then return 'max-pages' end
  if countOf('items') >= ask.maxItems then return 'max-items' end
  if allArePaused() then return 'paused' end
end

function operations.lease(ask)
  wakeDue()
  saveArrivals()
  local workers = redis.call('ZCARD', key.workers)
  -- Nothing tells a worker that others have freed work, so it asks again: less often the more workers there are.
  local pollMs = workers == 1 and 250 or math.min(20 * workers, 250)
  local room = math.min(roomUnderLimits(ask), fairShare(ask, workers))
  local leased = { lines = {}, probes = {} }
  while #leased.lines < room and takeRound(room - #leased.lines, leased) do end
  if #leased.lines < room then
    if #leased.lines == 0 and ask.held == 0 then takeSuspect(leased) end
    if workers > 1 then noteHunger(ask.downloads + #leased.lines, pollMs) end
  end
  fileHosts()
  leased.waitMs = math.min(pollMs, msUntilDue(key.resting), msUntilDue(key.delayed))
  leased.ending = endOfJob(ask)
  leased.isStuck = job.leased == 0 and job.queued > 0
    and redis.call('EXISTS', key.ready, key.resting, key.delayed, key.suspects, key.downloads) == 0
  return leased
end
`;
