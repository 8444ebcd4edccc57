-- Checks every limit of a call, records the decision, charges the counts and
-- gives the caller the tool's labels, all in one step and on Redis's clock.
--
-- KEYS[1]      the shard's audit stream
-- KEYS[2]      the shard's hash of how much each organisation has in that stream
-- KEYS[2 + i]  the counter of limit i; after the counters, any markers; last, the caller's labels
-- ARGV[1]      the audit record, or '' to record nothing
-- ARGV[2..3]   the organisation, and the record's weight
-- ARGV[4]      doubles: the most entries that the stream may hold, and the most
--              weight for the organisation; then for each limit its max, cost,
--              window in microseconds, the index in KEYS of its marker (0 for
--              none), and 1 if it is in shadow mode
-- ARGV[5..6]   the labels to give if the call is admitted, or '', and the call
-- ARGV[6 + i]  the note to record if limit i refuses
--
-- Returns {0, the time} if admitted, {-1} if the stream is full, {-2} if the
-- organisation's part is, or {i, microseconds to wait} if limit i refused. A
-- limit in shadow mode refuses nothing: its note is recorded, no limit in
-- shadow mode is charged, and the time is 0.
--
-- A counter is pairs of doubles, which are exact below 2^53. The first pair is
-- the total and the time that the newest slot was opened. Each further pair is
-- a slot, newest first: the time of its latest call and its amount. Calls within
-- 1% of the window share a slot, so a counter holds about 100 whatever its max,
-- and a call is counted a little too long but never too briefly.
local PAIR, HEAD, SIZE = '<dd', '<dddd', 16
local call, unpackFrom = redis.call, struct.unpack
local record, numbers = ARGV[1], ARGV[4]
local mostEntries, mostWeight, cursor = unpackFrom(PAIR, numbers)

local entries = record ~= '' and call('XLEN', KEYS[1])
if entries and entries >= mostEntries then
  return {-1}
end

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]

local function milliseconds(span)
  return string.format('%d', span / 1000 + 1000)
end

-- Returns the command that charges cost, or nil and how long until there is room for it.
local function charge(key, max, cost, window)
  local counter = call('GET', key) or struct.pack(PAIR, 0, 0)
  local total, opened = unpackFrom(PAIR, counter)
  local joins = #counter > SIZE and now - opened < window / 100

  -- A busy counter's calls join its newest slot, and fit even with expired slots still in the total.
  if joins and cost <= max - total then
    local latest, amount = unpackFrom(PAIR, counter, SIZE + 1)
    return {'SETRANGE', key, '0', struct.pack(HEAD, total + cost, opened, math.max(latest, now), amount + cost)}
  end

  local oldest = #counter - SIZE + 1
  while oldest > SIZE do
    local latest, amount = unpackFrom(PAIR, counter, oldest)
    if latest + window >= now then
      break
    end
    total, oldest = total - amount, oldest - SIZE
  end

  local excess = cost - (max - total)
  if excess > 0 then
    for at = oldest, SIZE + 1, -SIZE do
      local latest, amount = unpackFrom(PAIR, counter, at)
      excess = excess - amount
      if excess <= 0 then
        return nil, latest + window - now
      end
    end
    return nil, window
  end

  local latest, amount, older = now, 0, SIZE + 1
  if joins and oldest > SIZE then
    latest, amount, older = unpackFrom(PAIR, counter, older)
  else
    opened = now
  end
  counter = struct.pack(HEAD, total + cost, opened, math.max(latest, now), amount + cost) .. string.sub(counter, older, oldest + SIZE - 1)
  -- It must outlast the calls that are yet to join this slot.
  return {'SET', key, counter, 'PX', milliseconds(window * 1.01)}
end

-- Each is a list of the commands to run, with the limit that refused, if one did.
local enforced, shadow = {}, {}
for i = 1, #ARGV - 6 do
  local max, cost, window, marker, shadowed
  max, cost, window, marker, shadowed, cursor = unpackFrom('<ddddd', numbers, cursor)
  local limits = shadowed == 1 and shadow or enforced
  if marker == 0 or call('EXISTS', KEYS[marker]) == 0 then
    local command, wait = charge(KEYS[2 + i], max, cost, window)
    if command then
      limits[#limits + 1] = command
      if marker > 0 then
        limits[#limits + 1] = {'SET', KEYS[marker], '', 'PX', milliseconds(window)}
      end
    elseif not limits.refused or wait > limits.wait then
      limits.refused, limits.wait = i, wait
    end
  end
end

-- These writes go first: when memory is full Redis fails a script's first
-- write and no later one, so nothing is ever charged without a record.
if entries then
  local weight = ARGV[3]
  if call('HINCRBY', KEYS[2], ARGV[2], weight) - weight >= mostWeight and entries > 0 then
    call('HINCRBY', KEYS[2], ARGV[2], -weight)
    return {-2}
  end
  if enforced.refused then
    call('XADD', KEYS[1], '*', 'call', record, 'refused', ARGV[6 + enforced.refused])
  elseif shadow.refused then
    call('XADD', KEYS[1], '*', 'call', record, 'would_be', ARGV[6 + shadow.refused])
  else
    call('XADD', KEYS[1], '*', 'call', record)
  end
end

local function apply(commands)
  for i = 1, #commands do
    call(unpack(commands[i]))
  end
end

if enforced.refused then
  return {enforced.refused, enforced.wait}
end
apply(enforced)
if ARGV[5] ~= '' then
  giveLabels(KEYS[#KEYS], ARGV[5], ARGV[6], now)
end
if shadow.refused then
  return {0, 0}
end
apply(shadow)
return {0, now}
