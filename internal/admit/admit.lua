-- Checks every limit of a call, records the decision and charges the counts,
-- all in one step and on Redis's clock.
--
-- KEYS[1]      the shard's audit stream
-- KEYS[2]      the shard's hash of how much each organisation has in that stream
-- KEYS[2 + i]  the counter of limit i; after the counters, any markers
-- ARGV[1]      the audit record, or '' to record nothing
-- ARGV[2]      the most entries that the stream may hold
-- ARGV[3..5]   the organisation, the record's weight, and the most that it may have waiting
-- then, for each limit: max, cost, window in microseconds, the index in KEYS
-- of its marker (0 for none), the note to record if it refuses, and 1 if it is
-- in shadow mode
--
-- Returns {0, the time} if admitted, {-1} if the stream is full, {-2} if the
-- organisation's part is, or {i, microseconds to wait} if limit i refused. A
-- limit in shadow mode refuses nothing: its note is recorded, no limit in
-- shadow mode is charged, and the time is 0.
--
-- A counter is pairs of doubles, which are exact below 2^53. The first pair is
-- the total and the time that the newest slot was opened. Each further pair is
-- a slot: the time of its latest call and its amount. Calls within 1% of the
-- window share a slot, so a counter holds about 100 whatever its max, and a
-- call is counted a little too long but never too briefly.
local PAIR, SIZE = '<dd', 16
local record = ARGV[1]

if record ~= '' then
  local entries = redis.call('XLEN', KEYS[1])
  if entries >= tonumber(ARGV[2]) then
    return {-1}
  end
  if entries > 0 and tonumber(redis.call('HGET', KEYS[2], ARGV[3]) or 0) >= tonumber(ARGV[5]) then
    return {-2}
  end
end

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

-- Returns a counter's total, its opening time and its slots, less those that expired.
local function load(key, window)
  local counter = redis.call('GET', key)
  if not counter then
    return 0, 0, ''
  end
  local total, opened, at = struct.unpack(PAIR, counter)
  while at <= #counter do
    local latest, amount = struct.unpack(PAIR, counter, at)
    if latest + window >= now then
      break
    end
    total, at = total - amount, at + SIZE
  end
  return total, opened, string.sub(counter, at)
end

-- Returns how long it takes for the slots to free at least excess.
local function wait(slots, excess, window)
  for at = 1, #slots, SIZE do
    local latest, amount = struct.unpack(PAIR, slots, at)
    excess = excess - amount
    if excess <= 0 then
      return latest + window - now
    end
  end
  return window
end

-- Returns the counter with cost added.
local function charge(total, opened, slots, cost, window)
  if slots ~= '' and now - opened < window / 100 then
    local latest, amount = struct.unpack(PAIR, slots, #slots - SIZE + 1)
    slots = string.sub(slots, 1, -SIZE - 1) .. struct.pack(PAIR, math.max(latest, now), amount + cost)
  else
    opened, slots = now, slots .. struct.pack(PAIR, now, cost)
  end
  return struct.pack(PAIR, total + cost, opened) .. slots
end

local function group()
  return {writes = {}, wait = -1}
end

local enforced, shadow = group(), group()
for i = 1, (#ARGV - 5) / 6 do
  local arg = 6 * i
  local max, cost, window = tonumber(ARGV[arg]), tonumber(ARGV[arg + 1]), tonumber(ARGV[arg + 2])
  local marker = KEYS[tonumber(ARGV[arg + 3])]
  local limits = ARGV[arg + 5] == '1' and shadow or enforced
  if not marker or redis.call('EXISTS', marker) == 0 then
    local total, opened, slots = load(KEYS[2 + i], window)
    if cost > max - total then
      local delay = wait(slots, cost - (max - total), window)
      if delay > limits.wait then
        limits.refused, limits.note, limits.wait = i, ARGV[arg + 4], delay
      end
    else
      local ttl = string.format('%d', window / 1000 + 1000)
      table.insert(limits.writes, {KEYS[2 + i], charge(total, opened, slots, cost, window), ttl})
      if marker then
        table.insert(limits.writes, {marker, '', ttl})
      end
    end
  end
end

local function append(...)
  if record ~= '' then
    redis.call('XADD', KEYS[1], '*', 'call', record, ...)
    redis.call('HINCRBY', KEYS[2], ARGV[3], ARGV[4])
  end
end

local function apply(limits)
  for _, write in ipairs(limits.writes) do
    redis.call('SET', write[1], write[2], 'PX', write[3])
  end
end

if enforced.refused then
  append('refused', enforced.note)
  return {enforced.refused, enforced.wait}
end

-- The record goes first: when memory is full Redis fails a script's first
-- write and no later one, so nothing is ever charged without a record.
if shadow.refused then
  append('would_be', shadow.note)
  apply(enforced)
  return {0, 0}
end
append()
apply(shadow)
apply(enforced)
return {0, now}
