/** Slots for requests that have no lease at their host: redirects, robots.txt, media and a browser's requests. */
export const BORROWING = /* lua */ `
local BORROW_POLL_MS, LONGEST_POLL_MS, HOLD_OFF_MS = 15, 1000, 250

-- A borrower's pace is not reported as the host's, since it may not have read robots.txt yet.
local function paceForBorrower(host, ask)
  if not host.pacer then host.limit, host.delay = ask.limit, ask.delayMs end
  if not host.pacer or not redis.call('ZSCORE', key.workers, host.pacer) then return ask.limit, ask.delayMs end
  return math.min(host.limit, ask.limit), math.max(host.delay, ask.delayMs)
end

-- The first worker to be refused has the next slot, and no lease starts before it has come for that.
function operations.borrow(ask)
  local host = hostToChange(ask.host)
  if isLongPaused(host) then return { granted = {}, waitMs = host.longPauseEnd - now, isPaused = true } end
  local limit, delay = paceForBorrower(host, ask)
  local mustYield = host.wanter ~= me and (host.wantedUntil or 0) > now
  if mustYield then limit = limit - 1 end

  local granted, waitMs = {}, nil
  for _, slot in ipairs(ask.slots) do
    local keepsDelay = slot.isSpaced and delay > 0
    local startsAt = math.max(host.pausedUntil, keepsDelay and host.started + delay or 0)
    if host.active < limit and startsAt <= now and not (mustYield and keepsDelay) then
      redis.call('SADD', key.downloads, slot.name)
      redis.call('HSET', key.borrowed, slot.name, me .. ' ' .. ask.host)
      host.active, granted[#granted + 1] = host.active + 1, slot.name
      if slot.isSpaced then host.started = now end
    else
      waitMs = math.min(waitMs or LONGEST_POLL_MS, math.max(BORROW_POLL_MS, startsAt - now))
    end
  end

  if not mustYield then
    local isRefused = #granted == 0
    host.wanter, host.wantedUntil = isRefused and me or nil, isRefused and now + waitMs + HOLD_OFF_MS or nil
  end
  return { granted = granted, waitMs = waitMs or 0 }
end

local function freeBorrowed(worker)
  local records = redis.call('HGETALL', key.borrowed)
  for index = 1, #records, 2 do
    local holder, name = string.match(records[index + 1], '^(%S*) (.*)$')
    if holder == worker then
      freeSlots(hostToChange(name), { records[index] })
      redis.call('HDEL', key.borrowed, records[index])
    end
  end
end
`;
