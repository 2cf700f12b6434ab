// Recent changes. Like ones that come together share a row, or 200 pipelines would bury all else.

const keptRows = 200;
const togetherMillis = 1000;

const changeRows = []; // newest first
let rowsMade = 0;

function addRow(row) {
  changeRows.unshift({ ...row, number: rowsMade++ });
  changeRows.length = Math.min(changeRows.length, keptRows);
}

const addMarker = (marker) => addRow({ marker });

function addChange(change) {
  const { kind, source, pipelines, from, to, reason, message, time } = change;
  // A component or a pipeline has just appeared. The change that follows says more.
  if (kind === "status" ? to === "starting" : !from) return;
  const likeness = JSON.stringify([kind, source.startsWith("probe:") && source, from, to, reason, message]);
  const instance = JSON.stringify([source, pipelines]);
  for (const row of changeRows) {
    // Joining a row that is older than the instance's last change would tell its story out of order.
    if (row.marker || row.instances.has(instance) || Date.parse(time) - Date.parse(row.change.time) > togetherMillis) break;
    if (row.likeness === likeness) {
      row.instances.add(instance);
      row.sources.add(source);
      for (const id of pipelines) row.pipelines.add(id);
      return;
    }
  }
  addRow({ change, likeness, instances: new Set([instance]), sources: new Set([source]), pipelines: new Set(pipelines) });
}

function buildChange({ marker, change, sources, pipelines }) {
  if (marker) return el("li.marker.muted", marker);
  const { kind, from, to, reason, message, time } = change;
  const lead = kind === "problem" ? reason : from && `${from} →`;
  const aside = kind !== "probe" && pipelines && `in ${pipelines}`;
  return el("li.change", clockTime(time), el("div",
    el("p.name", sources),
    el("p.line", lead && el("span", lead), badge(toneOf(to), to), aside && el("span.muted", aside)),
    message && el("p.message", message)));
}

function showChanges() {
  const list = (names) => shortList([...(names ?? [])].sort(inNaturalOrder), 2);
  const rows = changeRows.map(({ number, marker, change, sources, pipelines }) => ({ number, marker, change, sources: list(sources), pipelines: list(pipelines) }));
  sync(byId("changes"), rows, buildChange);
}
