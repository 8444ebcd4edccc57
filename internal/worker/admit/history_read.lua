-- Reads what the flows of one call need.
--
-- KEYS[1..2]  the caller's labels, and its traced addresses
-- ARGV[1]     how many fields follow; after them come the addresses
--
-- Returns the time in microseconds, the latest time of any of the addresses or 0, and each field's value or ''.
local clock = redis.call('TIME')
local reply, fields = {string.format('%d', clock[1] * 1000000 + clock[2]), ''}, tonumber(ARGV[1])
if fields > 0 then
  for _, value in ipairs(redis.call('HMGET', KEYS[1], unpack(ARGV, 2, fields + 1))) do
    reply[#reply + 1] = value or ''
  end
end
local latest = 0
for i = fields + 2, #ARGV do
  latest = math.max(latest, tonumber(redis.call('ZSCORE', KEYS[2], ARGV[i]) or 0))
end
reply[2] = string.format('%d', latest)
return reply
