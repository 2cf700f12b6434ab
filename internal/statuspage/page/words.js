// How states, lists and times are put to people.

const worstFirst = ["failed", "degraded", "busy", "idle", "ok"];
const byTone = (a, b) => worstFirst.indexOf(a.tone) - worstFirst.indexOf(b.tone);

const tones = new Map(Object.entries({
  ok: ["ok", "pass", "clear", "done"],
  degraded: ["degraded", "recoverable_error", "raised", "degraded done", "degraded running", "unknown"],
  failed: ["failed", "permanent_error", "fatal_error", "fail", "error - done", "error - running"],
  busy: ["starting", "stopping", "running", "not started"],
}).flatMap(([tone, words]) => words.map((word) => [word, tone])));
const toneOf = (word) => tones.get(word) ?? "idle";

const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;

const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function shortList(names, most = 4) {
  if (names.length <= most + 1) return names.join(", ");
  return `${names.slice(0, most).join(", ")} and ${names.length - most} more`;
}

function duration(seconds) {
  const s = Math.max(0, Math.floor(seconds));
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
  return `${Math.floor(s / 86400)}d ${Math.floor(s / 3600) % 24}h`;
}

const timeOfDay = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const dayOfYear = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });

function clockTime(stamp) {
  const date = new Date(stamp);
  const today = date.toDateString() === new Date().toDateString();
  const node = el("time.muted", today ? "" : `${dayOfYear.format(date)} `, timeOfDay.format(date));
  node.dateTime = node.title = stamp;
  return node;
}

// How far the collector's clock is ahead of the browser's, in milliseconds.
let clockSkew = 0;

const ageText = (stamp) => duration((Date.now() + clockSkew - Date.parse(stamp)) / 1000);

function age(stamp) {
  const node = el("span", ageText(stamp));
  node.dataset.since = node.title = stamp;
  return node;
}

function refreshAges() {
  for (const node of document.querySelectorAll("[data-since]")) say(node, ageText(node.dataset.since));
}
