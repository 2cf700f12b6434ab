// Ties what is known to what is shown.

function showContact() {
  const { snapshot, failure, heardAt } = known;
  document.body.classList.toggle("lost", Boolean(failure));
  byId("lost").hidden = !failure;
  say(byId("lost-title"), snapshot ? "Lost the collector." : "No status from the collector.");
  say(byId("lost-reason"), failure);
  say(byId("lost-age"), `${snapshot ? `This is how it was at ${timeOfDay.format(heardAt)}. ` : ""}Still trying.`);
  say(byId("link"), failure ? "Not connected" : "Updating live");
  document.title = `${failure ? "Lost" : headline(snapshot)} · ${location.host}`;
}

function show() {
  const { snapshot, layout, failure } = known;
  showContact();
  if (!snapshot) return;
  document.querySelector("main").hidden = false;
  showVerdict(snapshot, failure ? [...known.verdictChanges.values()] : null);
  showPipelines(snapshot, layout);
  showCloudInit(snapshot.cloud_init);
  showChanges();
  showDetail(snapshot);
}

say(byId("host"), location.host);
byId("filter").addEventListener("input", show);
byId("detail").addEventListener("close", () => { detailed = null; });
document.querySelector("main").addEventListener("click", ({ target }) => {
  const chip = target.closest(".chip");
  if (!chip) return;
  detailed = { ...chip.dataset };
  showDetail(known.snapshot);
  byId("detail").showModal();
});

// Ages stand still while the collector is lost: nothing says that they still hold.
setInterval(() => known.failure || refreshAges(), 1000);
keepPolling(show);
keepFollowing();
