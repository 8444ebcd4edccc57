-- Saves a value in a table, and forgets some that have expired or no longer fit.
--
-- KEYS[1]    the table's hash
-- KEYS[2]    the same fields, sorted by when they expire
-- ARGV[1..3] the value, its lifetime in seconds, and the most fields to keep
-- ARGV[4..]  the fields to keep it under
local now = tonumber(redis.call('TIME')[1])
local lifetime = tonumber(ARGV[2])

for i = 4, #ARGV do
  redis.call('HSET', KEYS[1], ARGV[i], ARGV[1])
  redis.call('ZADD', KEYS[2], now + lifetime, ARGV[i])
end

local surplus = redis.call('ZCARD', KEYS[2]) - ARGV[3]
local gone = math.min(100, math.max(surplus, redis.call('ZCOUNT', KEYS[2], '-inf', now)))
if gone > 0 then
  redis.call('HDEL', KEYS[1], unpack(redis.call('ZRANGE', KEYS[2], 0, gone - 1)))
  redis.call('ZREMRANGEBYRANK', KEYS[2], 0, gone - 1)
end

for _, key in ipairs(KEYS) do
  if redis.call('TTL', key) < lifetime then
    redis.call('EXPIRE', key, lifetime)
  end
end
return 0
