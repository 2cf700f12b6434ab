// The verdict and its causes.

const headlines = { ok: "OK", degraded: "Degraded", failed: "Failed", starting: "Starting", stopping: "Stopping" };
const headline = ({ health }) => headlines[health] ?? health;

// Gives the problems, present and clearing, each with its tone. Waiting for cloud-init is no failure.
function allProblems(snapshot) {
  const tone = (p) => (p.reason === "cloud_init_pending" && snapshot.health === "starting" ? "busy" : p.fails.length ? "failed" : "degraded");
  const marked = (problems, gone) => problems.map((p) => ({ ...p, gone, tone: tone(p) }));
  return [...marked(snapshot.problems, false), ...marked(snapshot.clearing ?? [], true)];
}

// Tells once what a shared component reports in each of its pipelines.
function mergeProblems(problems) {
  const merged = new Map();
  for (const p of problems.toSorted((a, b) => b.fails.length - a.fails.length || Date.parse(a.since) - Date.parse(b.since))) {
    const key = JSON.stringify([p.source, p.reason, p.message, p.fails, p.gone]);
    const first = merged.get(key) ?? p;
    merged.set(key, { ...first, pipelines: [...new Set([...first.pipelines, ...p.pipelines])].sort() });
  }
  return [...merged.values()];
}

function explain(snapshot, problems) {
  const failing = problems.filter((p) => p.fails.length);
  const sources = (list) => shortList([...new Set(list.map((item) => item.source))], 3);
  switch (snapshot.health) {
    case "ok":
      return "No problems.";
    case "degraded":
      return `Still ready, with ${count(problems.length, "problem")}.`;
    case "failed":
      return `${snapshot.probes.live ? "Not ready" : "In need of a restart"}, because of ${sources(failing)}.`;
    default: {
      const awaited = sources([...snapshot.components.filter((c) => c.status === snapshot.health), ...failing]);
      if (awaited) return `Not ready: waiting for ${awaited}.`;
      return snapshot.health === "stopping" ? "Not ready: shutting down or reloading." : "Not ready: the pipelines are not up yet.";
    }
  }
}

function buildVerdict({ health, title, since, probes, sentence }) {
  const probe = (name) => pill(probes[name] ? "ok" : "failed", `${name} ${probes[name] ? "passes" : "fails"}`);
  return toned(toneOf(health), el("div.verdict",
    sign(),
    el("div", el("h1", title, " ", el("span.muted", "for ", age(since))), el("p", sentence)),
    el("p.line", ["ready", "live", "startup"].map(probe))));
}

function buildProblem(p) {
  const effect = p.fails.length ? `fails ${p.fails.join(" and ")}` : "fails no probe";
  return toned(p.tone, el("li.problem",
    el("p.line",
      el("span.name", p.source),
      el("span.toned", p.reason),
      pill(p.tone, p.gone ? `gone, but ${effect} until clear_after runs out` : effect),
      el("span.muted", p.pipelines.length ? `in ${shortList(p.pipelines)}` : "whole collector"),
      el("span.when.muted", p.gone ? "began " : "since ", clockTime(p.since), " (", age(p.since), ")")),
    p.message && el("p.message", p.message)));
}

// A collector that stops says so on the stream, and is gone before the next poll.
function lastKnown(verdict, snapshot, changes) {
  const last = { ...verdict, probes: { ...verdict.probes } };
  for (const change of changes.filter(({ epoch, seq }) => epoch === snapshot.epoch && seq > snapshot.seq)) {
    if (change.kind === "health") Object.assign(last, { health: change.to, since: change.time });
    else last.probes[change.source.slice("probe:".length)] = change.to === "pass";
    last.sentence = "The problems and pipelines below are from a moment before that.";
  }
  return { ...last, title: `Last known: ${headline(last)}` };
}

// lastChanges is null unless the collector is lost.
function showVerdict(snapshot, lastChanges) {
  const problems = mergeProblems(allProblems(snapshot));
  const { health, since, probes } = snapshot;
  const verdict = { health, since, probes, title: headline(snapshot), sentence: explain(snapshot, problems) };
  sync(byId("verdict"), [lastChanges ? lastKnown(verdict, snapshot, lastChanges) : verdict], buildVerdict);
  sync(byId("problems"), problems, buildProblem);
}
