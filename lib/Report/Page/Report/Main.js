// The header, and the view that the address names.

const views = [
  { id: "summary", label: "Summary", build: summaryView },
  { id: "operations", label: "Operations", build: operationsView, needsSteps: true },
  { id: "memory", label: "Memory", build: memoryView },
  { id: "time", label: "Time", build: timeView, needsSteps: true },
];

function currentView() {
  return views.find((view) => view.id === readAddress().view) ?? views[0];
}

/** A view's link leads back to it as it was left. */
function noteAddress() {
  const view = currentView();
  view.hash = location.hash;
  view.link.href = hashOf({ ...readAddress(), view: view.id });
}

/** A view is built from the address alone, so a reload shows what a link or a click did. */
function showView() {
  if (addressedEntry() !== report) return location.reload();
  const current = currentView();
  const isStale = current.hash !== location.hash;
  if (isStale) {
    const built = isEstimate && current.needsSteps ? withoutSteps() : current.build();
    current.node?.remove();
    current.node = element(`div.view.${current.id}`, {}, built.content);
    current.reveal = built.reveal;
    document.getElementById("main").append(current.node);
    noteAddress();
  }
  for (const view of views) {
    view.link.ariaCurrent = view === current;
    if (view.node) view.node.hidden = view !== current;
  }
  document.getElementById("tooltip").hidden = true;
  scrollTo(0, 0);
  current.reveal?.();
}

function withoutSteps() {
  return { content: card("No steps", "This plan is too far from fitting to be lowered to steps.") };
}

function machineText() {
  const chips = target.chips > 1 ? `${target.chips} chips of ` : "";
  const size = report.size > 0 ? ` · the program for size ${commas(report.size)}` : "";
  return (
    `${target.name}: ${chips}${countOf(target.tiles, "tile")} at ` +
    `${withUnit(target.clockHz, "Hz")}${size} · all cycles are modelled`
  );
}

function start() {
  document.title = report.title || document.title;
  fill(
    document.getElementById("title"),
    document.title,
    report.doesNotFit !== null && element("span.alarm", {}, " does not fit"),
  );
  fill(document.getElementById("machine"), machineText());
  fill(document.getElementById("entries"), entries.length > 1 && ["Entry: ", entries.map(entryLink)]);
  for (const view of views) view.link = element("a", { href: hashTo(view.id) }, view.label);
  fill(
    document.getElementById("views"),
    views.map((view) => view.link),
  );

  startTheme();
  addEventListener("hashchange", showView);
  addEventListener("addresschange", noteAddress);
  showView();
}

start();
