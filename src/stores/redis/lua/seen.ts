/** A Redis string holds at most 512 MB, so the bits of a lossy seen set are spread over several keys. */
export const BIT_KEYS = 4;

/** The seen set. Workers work out each request's mark (see marks.ts), and the script only looks it up. */
export const SEEN = /* lua */ `
-- A group is the number of a key, followed by offsets in it.
local function keyOfGroup(group)
  return KEYS[#KEYS - ${BIT_KEYS - 1} + group[1]]
end

local function hasBits(group)
  for index = 2, #group do
    if redis.call('GETBIT', keyOfGroup(group), group[index]) == 0 then return false end
  end
  return true
end

local function addBits(groups)
  for layer, group in ipairs(groups) do
    if hasBits(group) then return false end
    if job.seenSize < call.layerEnds[layer] then
      for index = 2, #group do redis.call('SETBIT', keyOfGroup(group), group[index], 1) end
      job.seenSize = job.seenSize + 1
      return true
    end
  end
end

local function addToSeen(mark)
  if type(mark) == 'table' then return addBits(mark) end
  return redis.call('SADD', key.seen, mark) == 1
end

-- Other workers may have filled layers that this call's marks know nothing of.
local function marksFit()
  return call.marks == 0 or job.seenSize + call.marks <= call.layerEnds[#call.layerEnds]
end
`;
