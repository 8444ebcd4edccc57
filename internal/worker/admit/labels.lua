-- The start of each script that gives a caller labels.
--
-- A caller's labels are a hash. A field is a label, or a label and a server for a
-- success there. Its value is the time in microseconds, a space, and the call.
local LABELS_KEPT_MS = 7 * 24 * 3600 * 1000

-- fields are separated by spaces. Only a new field makes the hash grow, so only then are the old ones looked for.
local function giveLabels(key, fields, source, now)
  local command, value = {'HSET', key}, string.format('%d ', now) .. source
  for field in string.gmatch(fields, '%S+') do
    command[#command + 1] = field
    command[#command + 1] = value
  end
  if redis.call(unpack(command)) > 0 then
    local all = redis.call('HGETALL', key)
    for i = 1, #all, 2 do
      if now - string.match(all[i + 1], '^%d+') > LABELS_KEPT_MS * 1000 then
        redis.call('HDEL', key, all[i])
      end
    end
  end
  redis.call('PEXPIRE', key, LABELS_KEPT_MS)
end

