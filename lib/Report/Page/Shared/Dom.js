// The page's building blocks. Strings only ever become text nodes, so a name cannot be markup.

/** `tag` may carry classes, as in "p.note". Children that are null or false are skipped. */
function element(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes);
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

function note(...children) {
  return element("p.note", {}, children);
}

function card(title, explanation, ...children) {
  return element("section.card", {}, element("h2", {}, title), note(explanation), children);
}

function figure(id, label, value, explanation) {
  return element(
    "section.card",
    {},
    label,
    element("strong", { id }, value),
    element("span.note", {}, explanation),
  );
}

function button(label, onclick) {
  return element("button", { onclick }, label);
}

/** The address holds the chosen option as the setting `name`. `onChange` is called at once, too. */
function choice(label, name, options, onChange) {
  const select = element(
    "select",
    {},
    options.map((option) => element("option", {}, option)),
  );
  select.selectedIndex = Math.max(0, options.findIndex((option, at) => `${at}` === setting(name)));
  select.onchange = () => {
    rememberSetting(name, select.selectedIndex);
    onChange(select.selectedIndex);
  };
  onChange(select.selectedIndex);
  return element("label", {}, label, " ", select);
}

/** Makes the node a stop for Tab, where `actions` says what each key does. */
function addKeys(node, label, actions) {
  Object.assign(node, { tabIndex: 0, ariaLabel: label });
  node.addEventListener("keydown", (event) => {
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
    if (!isPlain || event.target !== node || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

function swatch(colour) {
  return element("span.swatch", { style: `background: var(--${colour})` });
}

function legend(entries) {
  return element(
    "div.controls.note",
    {},
    entries.map(({ colour, label }) => element("span", {}, swatch(colour), label)),
  );
}

/** `parts` are {colour, value}, and `whole` is the value of the full width. */
function bar(parts, whole) {
  return element(
    "div.bar",
    {},
    parts.map(({ colour, value }) =>
      element("span", {
        style: `background: var(--${colour}); width: ${(100 * value) / (whole || 1)}%`,
      }),
    ),
  );
}

/** `rows` are {label, colour, value}. Each is also given as a share of `whole`. */
function barChart(rows, whole) {
  const longest = d3.max(rows, (row) => row.value);
  return element(
    "table.bars",
    {},
    rows.map((row) =>
      element(
        "tr",
        {},
        element("td", {}, swatch(row.colour), row.label),
        element("td.number", {}, commas(row.value)),
        element("td.number.note", {}, percent(row.value, whole)),
        element("td", {}, bar([row], longest)),
      ),
    ),
  );
}

/** Shows the lines that `describe(x, y)` returns for the point under the pointer, if any. */
function addTooltip(node, describe) {
  const tooltip = document.getElementById("tooltip");
  node.addEventListener("mouseleave", () => (tooltip.hidden = true));
  node.addEventListener("mousemove", (event) => {
    const lines = describe(event.offsetX, event.offsetY);
    tooltip.hidden = !lines;
    if (!lines) return;
    tooltip.textContent = lines.filter(Boolean).join("\n");
    const place = (at, size, room) => `${at + size + 30 < room ? at + 14 : at - size - 14}px`;
    tooltip.style.left = "0";
    tooltip.style.left = place(event.clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = place(event.clientY, tooltip.offsetHeight, innerHeight);
  });
}
