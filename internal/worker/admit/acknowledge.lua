-- Removes the entries that a drain has read from the start of a shard's audit
-- stream, and their weight from their organisations.
--
-- KEYS[1]     the stream
-- KEYS[2]     the hash of how much each organisation has in it
-- ARGV[1..2]  the ids of the first and the last entry that was read
-- then, for each field of the hash: its name, and the weight of its entries
--
-- If either end is gone, another drain came first or Redis has lost its tail, and
-- nothing is removed: what is still there is read again.
local first, last = ARGV[1], ARGV[2]
local oldest = redis.call('XRANGE', KEYS[1], '-', '+', 'COUNT', 1)[1]
if not oldest or oldest[1] ~= first or redis.call('XDEL', KEYS[1], last) == 0 then
  return 0
end
redis.call('XTRIM', KEYS[1], 'MINID', last)

-- This also forgets any weight whose entry could not be read, or was removed by hand.
if redis.call('XLEN', KEYS[1]) == 0 then
  return redis.call('DEL', KEYS[2])
end
for at = 3, #ARGV, 2 do
  if redis.call('HINCRBY', KEYS[2], ARGV[at], -ARGV[at + 1]) <= 0 then
    redis.call('HDEL', KEYS[2], ARGV[at])
  end
end
return 0
