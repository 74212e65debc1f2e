// Light or dark, and drawings that follow it.

/** A browser may forbid storage, and the theme then lasts only as long as the page. */
function storedTheme(theme) {
  try {
    if (theme) localStorage.setItem("tilec-theme", theme);
    return localStorage.getItem("tilec-theme");
  } catch {
    return theme;
  }
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

function startTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.onchange = () => setTheme(storedTheme() ?? (prefersDark.matches ? "dark" : "light"));
  prefersDark.onchange();
  document.getElementById("theme").onclick = () =>
    setTheme(storedTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
}

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** Calls `draw` whenever a visible node gets a new width or new colours. */
function keepDrawn(node, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (node.clientWidth === width) return;
    width = node.clientWidth;
    // Drawing may set the node's height, which an observer's own callback must not do.
    if (width > 0) requestAnimationFrame(() => draw(Math.max(node.clientWidth, 300)));
  }).observe(node);
  addEventListener("themechange", () => width > 0 && draw(Math.max(width, 300)));
}
