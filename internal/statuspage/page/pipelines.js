// The pipelines, drawn from receivers to exporters, and the extensions.

const lanes = { receivers: "receiver", processors: "processor", exporters: "exporter" };

// Groups components or problems by pipeline and then by source. Those in no pipeline go under "".
function byPipeline(items) {
  const index = new Map();
  for (const item of items) {
    for (const id of item.pipelines.length ? item.pipelines : [""]) {
      if (!index.has(id)) index.set(id, new Map());
      const sources = index.get(id);
      sources.set(item.source, [...(sources.get(item.source) ?? []), item]);
    }
  }
  return (id) => index.get(id) ?? new Map();
}

// A problem outranks the status: an exporter that delivers nothing still reports "ok".
function chipOf(source, pipeline, components, problems, absent) {
  const states = [
    ...problems.map((p) => ({ tone: p.tone, word: p.gone ? `${p.reason}, clearing` : p.reason })),
    ...(problems.length ? [] : components.map((c) => ({ tone: toneOf(c.status), word: c.status }))),
  ];
  return { source, pipeline, ...(states.sort(byTone)[0] ?? { tone: "idle", word: absent }) };
}

// The config gives the order, and a connector's side. What it lacks is placed by its kind alone.
function sourcesInLane(lane, written, running) {
  const kind = lanes[lane];
  const sourceOf = (id) => (lane !== "processors" && running.includes(`connector:${id}`) ? `connector:${id}` : `${kind}:${id}`);
  const withParts = (source) => [source, ...running.filter((other) => other.startsWith(`${source}#`))];
  const belongs = (source) => source.startsWith(`${kind}:`) || (!written && lane === "exporters" && source.startsWith("connector:"));
  return [...new Set([...(written?.[lane] ?? []).map(sourceOf).flatMap(withParts), ...running.filter(belongs)])];
}

function buildChip({ source, pipeline, tone, word }) {
  const isConnector = source.startsWith("connector:");
  const chip = toned(tone, el("button.chip", sign(), el("span",
    el("span.name", source.slice(source.indexOf(":") + 1)),
    isConnector && el("small.muted", "connector"),
    tone !== "ok" && el("small.toned", word))));
  chip.classList.toggle("connector", isConnector);
  chip.title = chip.ariaLabel = `${source}: ${word}`;
  Object.assign(chip.dataset, { source, pipeline });
  return chip;
}

function buildPipeline(row) {
  const lane = (name) => {
    const node = el(`div.lane.${name}`, el("div.chips", row[name].map(buildChip)));
    node.role = "group";
    node.ariaLabel = name;
    return node;
  };
  const node = el("li.pipeline", el("div", el("span.name", row.id), el("span.line", badge(row.tone, row.health), row.readiness && el("small.muted", row.readiness))), Object.keys(lanes).map(lane));
  node.dataset.id = row.id;
  return node;
}

function matches(row, filter) {
  const chips = Object.keys(lanes).flatMap((lane) => row[lane]);
  const text = [row.id, row.health, row.readiness, ...chips.map((chip) => `${chip.source} ${chip.tone === "ok" ? "" : chip.word}`)].join(" ").toLowerCase();
  return filter.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

function deliveryNote({ watching, reason, unwatched }) {
  if (!watching) return `Delivery is not watched${reason ? `: ${reason}` : ""}.`;
  return unwatched.length ? `No metrics to judge delivery by: ${shortList(unwatched)}.` : "";
}

function showPipelines(snapshot, layout) {
  const components = byPipeline(snapshot.components);
  const problems = byPipeline(allProblems(snapshot));
  const absent = snapshot.health === "stopping" ? "stopped" : "not started";
  const chips = (sources, id) => sources.map((source) => chipOf(source, id, components(id).get(source) ?? [], problems(id).get(source) ?? [], absent));

  const rows = [...new Set([...Object.keys(snapshot.pipelines), ...Object.keys(layout ?? {})])].map((id) => {
    const { health, ready } = snapshot.pipelines[id] ?? { health: absent, ready: false };
    const row = { id, health, tone: toneOf(health), readiness: ready ? "" : "not ready" };
    for (const lane in lanes) row[lane] = chips(sourcesInLane(lane, layout?.[id], [...components(id).keys()]), id);
    return row;
  }).sort((a, b) => byTone(a, b) || inNaturalOrder(a.id, b.id));

  const tally = new Map();
  for (const { health } of rows) tally.set(health, (tally.get(health) ?? 0) + 1);
  sync(byId("tally"), tally, ([health, n]) => badge(toneOf(health), `${n} ${health}`));

  const shown = rows.filter((row) => matches(row, byId("filter").value));
  sync(byId("pipelines"), shown, buildPipeline);
  say(byId("no-pipelines"), shown.length ? "" : rows.length ? "No pipeline matches the filter." : "No pipeline has started yet.");
  say(byId("delivery"), deliveryNote(snapshot.delivery));
  sync(byId("extensions"), chips([...components("").keys()], "").sort(byTone), buildChip);
}
