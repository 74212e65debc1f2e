// What the page shows, as its address holds it: "#operations/3,7?sort=-Cycles&filter=mlp".
// After the view come its open rows or its step, and then its settings.

function readAddress() {
  const [, view, item, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash);
  return { view, item, settings: new URLSearchParams(query) };
}

function hashOf({ view, item, settings }) {
  const query = String(settings);
  return `#${view}${item === "" ? "" : `/${item}`}${query && `?${query}`}`;
}

/** A link to a view of the same entry. */
function hashTo(view, item = "", more = {}) {
  const entry = readAddress().settings.get("entry");
  return hashOf({ view, item, settings: new URLSearchParams({ ...(entry && { entry }), ...more }) });
}

/** The numbers after the view that are below `limit`. An address may be typed, or out of date. */
function addressedItems(limit) {
  return (readAddress().item.match(/\d+/g) ?? []).map(Number).filter((item) => item < limit);
}

function setting(name) {
  return readAddress().settings.get(name) ?? "";
}

/** A change within a view does not add to the history, so Back leaves the view. */
function changeAddress(change) {
  const address = readAddress();
  change(address);
  history.replaceState(null, "", hashOf(address));
  dispatchEvent(new Event("addresschange"));
}

function rememberItems(items) {
  changeAddress((address) => (address.item = items.join()));
}

function rememberSetting(name, value) {
  changeAddress(({ settings }) => (value ? settings.set(name, value) : settings.delete(name)));
}
