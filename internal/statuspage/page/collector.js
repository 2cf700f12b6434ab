// Asking the collector. The status is polled, since a newer message is not a change, and the stream of
// changes prompts a poll at once. So the page stays right behind a proxy that holds streams back.

const pollMillis = 3000;
const leastPollMillis = 250;
const retryMillis = 1000;
const answerMillis = 10_000;
const silenceMillis = 45_000; // three heartbeats
const backlog = 900; // of the 1,024 changes that the collector keeps

const known = {
  snapshot: null,
  layout: null,
  verdictChanges: new Map(), // the latest of the health and of each probe, which may be newer than the snapshot
  failure: "",
  heardAt: 0,
};

const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

async function request(path, options) {
  // Not the document's own URL: fetch refuses one with a password in it.
  const response = await fetch(new URL(path, location.origin + location.pathname), { cache: "no-store", redirect: "manual", ...options })
    .catch((error) => { throw new Error(error.name === "TimeoutError" ? "It is not answering." : "It cannot be reached."); });
  if (response.ok) return response;
  response.body?.cancel();
  if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) throw new Error("Access is refused: reload the page to sign in again.");
  throw new Error(`The answer was HTTP ${response.status}.`);
}

async function requestJSON(path) {
  const response = await request(path, { signal: AbortSignal.timeout(answerMillis) });
  // The header counts whole seconds, so a small skew is noise.
  const skew = Date.parse(response.headers.get("Date")) - Date.now();
  clockSkew = Math.abs(skew) > 3000 ? skew : 0;
  return response.json().catch(() => { throw new Error("Its answer was cut short, or is not JSON."); });
}

const shapeOf = (snapshot) => JSON.stringify([snapshot?.epoch, snapshot?.components.map((c) => [c.source, c.pipelines])]);

async function poll() {
  try {
    const snapshot = await requestJSON("v1/status");
    if (!snapshot?.epoch || !snapshot.probes) throw new Error("Something else is answering in its place.");
    const layout = known.layout && shapeOf(snapshot) === shapeOf(known.snapshot) ? known.layout : await requestJSON("?layout");
    Object.assign(known, { snapshot, layout, failure: "", heardAt: Date.now() });
  } catch (error) {
    known.failure = error.message;
  }
}

let pollSoon = () => {};

async function keepPolling(show) {
  for (;;) {
    const prompted = new Promise((resolve) => { pollSoon = resolve; });
    await poll();
    setTimeout(show); // a fault in drawing must not end the polling
    await sleep(leastPollMillis);
    await Promise.race([prompted, sleep(known.failure ? retryMillis : pollMillis)]);
  }
}

const place = { epoch: "", seq: 0 }; // of the last change listed

function catchUpWith({ epoch, seq }) {
  const oldest = Math.max(0, seq - backlog);
  if (epoch !== place.epoch) {
    if (place.epoch) addMarker("The collector restarted or reloaded");
    Object.assign(place, { epoch, seq: oldest });
  } else if (place.seq < oldest) {
    addMarker("Some changes were missed");
    place.seq = oldest;
  }
}

// EventSource cannot ask for past changes on its first connection.
async function followChanges(stop) {
  catchUpWith(known.snapshot);
  let silence = setTimeout(() => stop.abort(), silenceMillis);
  const response = await request("v1/events", { headers: { "Last-Event-ID": `${place.epoch}-${place.seq}` }, signal: stop.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    clearTimeout(silence);
    silence = setTimeout(() => stop.abort(), silenceMillis);
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      if (event.startsWith("event: snapshot\n")) return; // the place is gone, and the next poll finds another
      if (!event.startsWith("event: change\n")) continue;
      const change = JSON.parse(event.slice(event.indexOf("\ndata: ") + "\ndata: ".length));
      place.seq = change.seq;
      if (change.kind === "health" || change.source.startsWith("probe:")) known.verdictChanges.set(change.source, { ...change, epoch: place.epoch });
      addChange(change);
      pollSoon();
    }
  }
}

async function keepFollowing() {
  let stop = new AbortController();
  // A browser allows six connections to a host, so hidden tabs give theirs up.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) stop.abort();
    pollSoon();
  });
  for (;; await sleep(known.snapshot ? retryMillis : leastPollMillis)) {
    if (document.hidden || !known.snapshot || known.failure) continue;
    stop = new AbortController();
    await followChanges(stop).catch(() => {}); // the poll says what is wrong
    stop.abort();
    pollSoon();
  }
}
