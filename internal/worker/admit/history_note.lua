-- Notes what a reply gives its caller, before the caller gets it.
--
-- KEYS[1]     the caller's labels
-- KEYS[2..3]  the addresses that it first met in untrusted text, and the others, each by when it last met them
-- ARGV[1..2]  the fields to give, and the call
-- ARGV[3..4]  how many microseconds an address is kept, and the most in each set
-- ARGV[5]     how many of the addresses stood in untrusted text, or -1 if there were too many to send
-- ARGV[6..]   the addresses, those first
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
if ARGV[1] ~= '' then
  giveLabels(KEYS[1], ARGV[1], ARGV[2], now)
end

local traced, known = KEYS[2], KEYS[3]
local kept, most, untrusted = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
if #ARGV == 5 and untrusted == 0 then
  return 0
end
local score = string.format('%d', now)
for _, key in ipairs({traced, known}) do
  redis.call('ZREMRANGEBYSCORE', key, '-inf', string.format('%d', now - kept))
end

-- The member * stands for every address. While it does, none is known to be harmless.
if untrusted < 0 then
  redis.call('ZADD', traced, score, '*')
end
for i = 6, #ARGV do
  local address = ARGV[i]
  if redis.call('ZSCORE', traced, address) then
    redis.call('ZADD', traced, score, address)
  elseif redis.call('ZSCORE', known, address) then
    redis.call('ZADD', known, score, address)
  elseif i - 5 <= untrusted then
    redis.call('ZADD', traced, score, redis.call('ZCARD', traced) < most and address or '*')
  elseif redis.call('ZCARD', known) < most and not redis.call('ZSCORE', traced, '*') then
    redis.call('ZADD', known, score, address)
  end
end
for _, key in ipairs({traced, known}) do
  redis.call('PEXPIRE', key, string.format('%d', kept / 1000))
end
return 0
