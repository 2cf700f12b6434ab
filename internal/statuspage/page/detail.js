// The dialog with all that is known of one component.

let detailed = null; // the source and pipeline of the chip that opened it

function buildInstance({ status, since, pipelines, error, attributes = {} }) {
  const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return el("div.pad",
    el("p.line",
      "Reports", badge(toneOf(status), status),
      el("span.muted", "since ", clockTime(since), " (", age(since), ")", pipelines.length > 0 && `, in ${pipelines.join(", ")}`)),
    error && el("p.message", error),
    el("dl", Object.entries(attributes).flatMap(([key, value]) => [el("dt.muted", key), el("dd.message", asText(value))])));
}

function showDetail(snapshot) {
  if (!detailed) return;
  const { source, pipeline } = detailed;
  const concerns = (item) => item.source === source && (!pipeline || item.pipelines.includes(pipeline));
  const instances = snapshot.components.filter(concerns);
  // An instance already shows the problem that is its own status.
  const problems = allProblems(snapshot).filter((p) => concerns(p) && !instances.some((c) => c.status === p.reason));
  say(byId("detail-title"), source);
  const items = [...instances, ...problems];
  sync(byId("detail-body"), items.length ? items : [null], (item) => {
    if (!item) return el("p.muted.pad", "Not running.");
    return item.reason ? el("ul", buildProblem(item)) : buildInstance(item);
  });
}
