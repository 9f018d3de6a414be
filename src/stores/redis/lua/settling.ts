/**
 * The end of pages. Nothing here asks whose lease it is: a worker loses all its leases at once, and the call that
 * finds this out performs none of its operations.
 */
export const SETTLING = /* lua */ `
local function endLeases(places)
  for _, place in ipairs(places) do
    if job.admitted == 0 then break end
    job.admitted = job.admitted - (redis.call('HGET', key.admitted, place) or 0)
    redis.call('HDEL', key.admitted, place)
  end
  callWithAll('HDEL', key.leases, places)
  job.leased = job.leased - #places
end

function operations.admit(ask)
  local items = math.max(0, math.min(ask.items, ask.maxItems - countOf('items') - job.admitted))
  if items > 0 then redis.call('HINCRBY', key.admitted, ask.place, items) end
  job.admitted = job.admitted + items
  return items
end

-- A claim names its request, if it has one, which gets it again after a crash.
function operations.claim(ask)
  local holder = redis.call('HGET', key.claims, ask.name)
  if holder then return holder == ask.id end
  if ask.mark and not addToSeen(ask.mark) then return false end
  redis.call('HSET', key.claims, ask.name, ask.id or '')
  return true
end

function operations.remember(ask)
  return redis.call('HSETNX', key.remembered, ask.key, ask.value) == 0 and redis.call('HGET', key.remembered, ask.key)
end

function operations.read(keys)
  local values = {}
  for index, pair in ipairs(keys) do values[index] = redis.call('HGET', key[pair[1]], pair[2]) end
  return values
end

function operations.scan(ask)
  return redis.call('HSCAN', key[ask.table], ask.cursor, 'COUNT', 1000)
end

function operations.commit(commit)
  endLeases(commit.settled)
  for name, amount in pairs(commit.counts) do addCount(name, amount) end
  for _, entry in ipairs(commit.entries) do
    if not entry.mark or addToSeen(entry.mark) then enqueue(entry.head, entry.body, entry.delayMs or 0)
    elseif entry.isLink then addCount('duplicates', 1) end
  end
  callWithAll('RPUSH', key.failed, commit.failed)
  for _, write in ipairs(commit.writes) do
    if write[3] then redis.call('HSET', key[write[1]], write[2], write[3]) else redis.call('HDEL', key[write[1]], write[2]) end
  end
  saveNotes(commit.notes)
end
`;
