import { LONG_PAUSE_MS } from '../../../model/store.js';
import { MANY_HOSTS, TURNS_IN_A_ROW } from '../../turns.js';

/**
 * Politeness. A host with waiting requests is in `ready` if one may start now, in `resting` if time alone holds it
 * back, and in neither while all its slots are taken. Each host is read and written once a call.
 */
export const HOSTS = /* lua */ `
-- "unfiled" is a list as well as a set, so that hosts get their turns in the order in which they came.
local hosts, unfiled = {}, {}

local function hostToChange(name)
  if not hosts[name] then
    local saved = redis.call('HGET', key.hosts, name)
    hosts[name] = saved and cmsgpack.unpack(saved)
      or { active = 0, limit = 1, delay = 0, started = 0, pausedUntil = 0, joins = 0 }
  end
  if not unfiled[name] then unfiled[name], unfiled[#unfiled + 1] = true, name end
  return hosts[name]
end

local function firstWaiting(prefix, count)
  return redis.call('ZRANGEBYLEX', key.queue, '[' .. prefix .. ' ', '(' .. prefix .. '!', 'LIMIT', 0, count)
end

local function hasFreeSlot(host)
  return not host.probe and host.active < host.limit
end

local function nextStart(host)
  return math.max(host.pausedUntil, host.longPauseEnd or 0, host.started + host.delay, host.wantedUntil or 0)
end

local function isLongPaused(host)
  return (host.longPauseEnd or 0) > now
end

local function endLongPauses()
  for _, name in ipairs(redis.call('SMEMBERS', key.paused)) do hostToChange(name).longPauseEnd = nil end
  redis.call('DEL', key.paused)
end

local function pause(name, host, pauseMs)
  -- What is left of a long pause is reported again and again, and must not come to pass for a short one.
  if pauseMs > ${LONG_PAUSE_MS} or isLongPaused(host) then
    host.longPauseEnd = math.max(host.longPauseEnd or 0, now + pauseMs)
    redis.call('SADD', key.paused, name)
  elseif pauseMs > 0 then
    host.pausedUntil = math.max(host.pausedUntil, now + pauseMs)
  end
end

local areMany
-- See turns.ts. A host with a download under way has no idle connection to use.
local function goesFirst(host)
  if host.active > 0 or (host.inARow or ${TURNS_IN_A_ROW}) >= ${TURNS_IN_A_ROW} then return nil end
  if areMany == nil then areMany = redis.call('ZCARD', key.ready) > ${MANY_HOSTS} end
  return areMany or nil
end

-- Members of "ready" sort by the rank of the host's first request, then by how long the host has waited for its turn.
local function fileHost(name, host)
  local first = hasFreeSlot(host) and firstWaiting(name, 1)[1]
  local restsUntil = first and nextStart(host) > now and nextStart(host) or nil
  local rank = first and not restsUntil and string.match(first, ' (%x*) ') or nil

  if restsUntil then redis.call('ZADD', key.resting, restsUntil, name)
  elseif host.resting then redis.call('ZREM', key.resting, name) end
  host.resting = restsUntil and true

  local isFirst = rank and goesFirst(host)
  if rank == host.rank and isFirst == host.goesFirst then return end
  if host.ready then redis.call('ZREM', key.ready, host.ready) end
  job.turns = job.turns + 1
  host.rank, host.goesFirst = rank, isFirst
  host.ready = rank and string.format('%s %011x %s', rank, isFirst and 0 or job.turns, name)
  if rank then redis.call('ZADD', key.ready, 0, host.ready) end
end

local function fileHosts()
  for _, name in ipairs(unfiled) do fileHost(name, hosts[name]) end
  unfiled = {}
end

local function saveHosts()
  fileHosts()
  local fields = {}
  for name, host in pairs(hosts) do append(fields, name, cmsgpack.pack(host)) end
  callWithAll('HSET', key.hosts, fields)
end

-- Each worker reports what its own client has met. A stricter pace from another worker stands until it is old.
local function setPace(host, pace)
  host.joins = job.joins
  pause(pace.host, host, pace.pauseMs)
  local isLaxer = pace.limit > host.limit or pace.delayMs < host.delay
  if isLaxer and host.pacer and host.pacer ~= me and now - host.paced < call.leaseMs
    and redis.call('ZSCORE', key.workers, host.pacer) then
    host.limit, host.delay = math.min(host.limit, pace.limit), math.max(host.delay, pace.delayMs)
  else
    host.limit, host.delay, host.pacer, host.paced = pace.limit, pace.delayMs, me, now
  end
end

-- A pace from before this worker joined may come from other options. And a worker that is new to a host reads its
-- robots.txt first, so a delay has to count from the moment that the worker says it is ready.
local function needsProbe(host)
  return host.joins < call.joined or (host.delay > 0 and host.pacer ~= me)
end

local function freeSlots(host, places)
  for _, place in ipairs(places) do
    host.active = host.active - redis.call('SREM', key.downloads, place)
    if host.probe == place then host.probe, host.prober = nil, nil end
  end
end

function operations.report(reports)
  for _, report in ipairs(reports) do
    local host = hostToChange(report.host)
    if report.starting and host.prober == me then host.probe, host.prober, host.started = nil, nil, now end
    freeSlots(host, report.released)
    for _, place in ipairs(report.kept) do redis.call('HSET', key.borrowed, place, me .. ' ' .. report.host) end
    freeSlots(host, report.returned)
    callWithAll('HDEL', key.borrowed, report.returned)
    if report.limit then setPace(host, report) end
  end
end
`;
