// Cloud-init's stages on a time bar.

const stageNames = ["init-local", "init", "modules-config", "modules-final"];

const stageSeconds = (s) => (s < 1 ? `${Math.round(s * 1000)}ms` : s < 60 ? `${s.toFixed(1)}s` : duration(s));
const warningsOf = (holder) => Object.entries(holder.recoverable_errors).flatMap(([level, texts]) => texts.map((text) => `${level}: ${text}`));

function stageOf(cloudInit, name) {
  const recorded = cloudInit[name];
  const { start, finished, errors } = recorded;
  if (name === cloudInit.stage && cloudInit.running === "running") return { name, start, tone: "busy", word: "in progress" };
  if (!start) return { name, tone: "idle", word: "not started" };
  if (!finished) return { name, start, tone: "failed", word: "did not finish" };
  const warnings = warningsOf(recorded);
  const tone = errors.length ? "failed" : warnings.length ? "degraded" : "ok";
  const trouble = { failed: `, ${count(errors.length, "error")}`, degraded: `, ${count(warnings.length, "warning")}`, ok: "" }[tone];
  // The clock can step backwards during a boot.
  const end = Math.max(start, finished);
  return { name, start, end, tone, word: (finished < start ? "time unknown" : stageSeconds(end - start)) + trouble };
}

function buildTimeBar(stages) {
  const begun = stages.filter((stage) => stage.start);
  const first = Math.min(...begun.map((stage) => stage.start));
  const known = Math.max(...begun.map((stage) => stage.end ?? stage.start)) - first;
  // Newer versions count from boot, so an open stage's length is unknown. It gets the last quarter.
  const open = begun.some((stage) => !stage.end);
  const span = (open ? known / 0.75 : known) || 1;

  const row = (stage) => {
    const bar = stage.start && el(stage.end ? "span.bar" : "span.bar.open");
    if (bar) {
      bar.style.left = `${(100 * (stage.start - first)) / span}%`;
      bar.style.right = stage.end ? `${100 - (100 * (stage.end - first)) / span}%` : "0";
    }
    return toned(stage.tone, el("div.stage", el("span.name", stage.name), el("div.track", bar), badge(stage.tone, stage.word)));
  };
  const axis = el("div.stage.muted", el("span"), el("div.axis", el("span", "0s"), !open && el("span", stageSeconds(known))));
  return el("div.pad", stages.map(row), begun.length > 0 && axis);
}

function buildCloudInit(cloudInit) {
  const stages = stageNames.filter((name) => cloudInit[name]).map((name) => stageOf(cloudInit, name));
  const messages = [...cloudInit.errors.map((text) => `ERROR: ${text}`), ...warningsOf(cloudInit)];
  const blind = !cloudInit.systemd.asked && ["running", "not started"].includes(cloudInit.running);
  return el("div",
    el("div.heading", el("h2", "Cloud-init"), badge(toneOf(cloudInit.extended_status), cloudInit.extended_status), el("span.muted", cloudInit.detail)),
    stages.length > 0 && buildTimeBar(stages),
    messages.length > 0 && el("div.pad", el("p.message", messages.join("\n"))),
    blind && el("p.muted.pad", `systemd was not asked, so a crash would look like slow work: ${cloudInit.systemd.reason}`));
}

function showCloudInit(cloudInit) {
  byId("cloud-init").hidden = !cloudInit;
  sync(byId("cloud-init"), cloudInit ? [cloudInit] : [], buildCloudInit);
}
