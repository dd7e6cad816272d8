-- For wrk. Posts the lines of the file $BODIES in turn, and ends with a line of JSON.
local requests, sent = {}, 0
local pause = tonumber(os.getenv("PAUSE_MS"))

function init()
  for body in io.lines(os.getenv("BODIES")) do
    requests[#requests + 1] = wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

if pause > 0 then
  function delay()
    return math.random(0, 2 * pause)
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"seconds": %f, "replies": %d, "refused": %d, "dropped": %d, "p50_ms": %f, "p99_ms": %f}',
    summary.duration / 1e6, summary.requests, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3))
end
