-- Removes entries from a shard's audit stream, and their weight from their
-- organisations. Only what is still there counts, so it is safe to repeat.
--
-- KEYS[1]  the stream
-- KEYS[2]  the hash of how much each organisation has in it
-- ARGV     groups of: an organisation, the weight of each entry, a count, and that many ids
local at = 1
while at < #ARGV do
  local org, weight, last = ARGV[at], tonumber(ARGV[at + 1]), at + 2 + tonumber(ARGV[at + 2])
  local freed = weight * redis.call('XDEL', KEYS[1], unpack(ARGV, at + 3, last))
  if freed > 0 and redis.call('HINCRBY', KEYS[2], org, -freed) <= 0 then
    redis.call('HDEL', KEYS[2], org)
  end
  at = last + 1
end

-- This forgets any weight whose entry could not be read, or was removed by hand.
if redis.call('XLEN', KEYS[1]) == 0 then
  redis.call('DEL', KEYS[2])
end
return 0
