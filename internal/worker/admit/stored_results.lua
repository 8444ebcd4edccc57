-- Adds stored results to a shard's audit stream, unless too many wait there already.
--
-- KEYS[1]     the stream
-- KEYS[2]     the hash of how much waits in it
-- ARGV[1..3]  the entry's field, its value and its weight
-- then, for the organisation and for the shard: its field in the hash, and the most weight that it may have
--
-- Returns 1 if they were added.
local weight = tonumber(ARGV[3])
for at = 4, #ARGV, 2 do
  if (redis.call('HGET', KEYS[2], ARGV[at]) or 0) + weight > tonumber(ARGV[at + 1]) then
    return 0
  end
end
redis.call('XADD', KEYS[1], '*', ARGV[1], ARGV[2])
for at = 4, #ARGV, 2 do
  redis.call('HINCRBY', KEYS[2], ARGV[at], weight)
end
return 1
