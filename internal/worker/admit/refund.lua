-- Takes a call's costs back out of the counters that admit.lua charged.
--
-- KEYS[i]  the counter of limit i
-- ARGV[1]  the time of the charge
-- then, for each limit: cost, window in microseconds
--
-- The charge is in the oldest slot that does not end before it. If that slot
-- ends over 1% of the window later, the charge has expired and it is another's.
local PAIR, SIZE = '<dd', 16
local charged = tonumber(ARGV[1])

for i, key in ipairs(KEYS) do
  local cost, window = tonumber(ARGV[2 * i]), tonumber(ARGV[2 * i + 1])
  local counter = redis.call('GET', key) or ''
  for at = #counter - SIZE + 1, SIZE + 1, -SIZE do
    local latest, amount = struct.unpack(PAIR, counter, at)
    if latest >= charged then
      if latest - charged <= window / 100 and amount >= cost then
        local total, opened = struct.unpack(PAIR, counter)
        redis.call('SETRANGE', key, 0, struct.pack(PAIR, total - cost, opened))
        redis.call('SETRANGE', key, at - 1, struct.pack(PAIR, latest, amount - cost))
      end
      break
    end
  end
end
return 0
