/** Notes, each with the version of the job's notes that last changed it, so that workers fetch only what is new. */
export const NOTES = /* lua */ `
-- A note is a pair of a name and a text, with false for the text of one that is deleted.
local function saveNotes(notes)
  if #notes > 0 then job.noteVersion = job.noteVersion + 1 end
  for _, note in ipairs(notes) do
    if note[2] then redis.call('HSET', key.notes, note[1], note[2]) else redis.call('HDEL', key.notes, note[1]) end
    redis.call('ZADD', key.noteVersions, job.noteVersion, note[1])
  end
end

local function notesSince(version)
  if version == job.noteVersion then return nil end
  local notes = {}
  for index, name in ipairs(redis.call('ZRANGEBYSCORE', key.noteVersions, version + 1, '+inf')) do
    notes[index] = { name, redis.call('HGET', key.notes, name) }
  end
  return notes[1] and notes
end
`;
