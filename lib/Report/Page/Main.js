// The header, the theme, and the view that the address names: "#time", or "#operations/3".

const views = [
  { id: "summary", label: "Summary", build: summaryView },
  { id: "operations", label: "Operations", build: operationsView },
  { id: "memory", label: "Memory", build: memoryView },
  { id: "time", label: "Time", build: timeView },
];

function showView() {
  const [id, item] = location.hash.slice(1).split("/");
  const current = views.find((view) => view.id === id) ?? views[0];
  if (!current.node) {
    Object.assign(current, current.build());
    current.node = element(`div.view.${current.id}`, {}, current.content);
    document.getElementById("main").append(current.node);
  }
  for (const view of views) {
    view.link.ariaCurrent = view === current;
    if (view.node) view.node.hidden = view !== current;
  }
  document.getElementById("tooltip").hidden = true;
  scrollTo(0, 0);
  if (item) current.focus?.(Number(item));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  dispatchEvent(new Event("themechange"));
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
  for (const view of views) view.link = element("a", { href: `#${view.id}` }, view.label);
  fill(
    document.getElementById("views"),
    views.map((view) => view.link),
  );

  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.onchange = () => setTheme(prefersDark.matches);
  setTheme(prefersDark.matches);
  document.getElementById("theme").onclick = () =>
    setTheme(document.documentElement.dataset.theme !== "dark");

  addEventListener("hashchange", showView);
  showView();
}

start();
