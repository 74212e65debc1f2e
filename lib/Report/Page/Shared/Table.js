// A sortable table that builds only the rows it shows.

const compareText = new Intl.Collator("en", { numeric: true }).compare;

function classesOf({ kind = "text", wide }) {
  return wide ? `${kind}.wide` : kind;
}

/**
 * A column is {title, value(row)}, with an optional `cell(row)`, a `kind` of "number" or "name", and
 * `wide` if a narrow screen can do without it. A row opens to `detail(row)`, or calls `pick(row)`,
 * if either is given. If `remembered`, the address holds the sort, and the open rows by `index`.
 */
class Table {
  constructor({ columns, rows, sortBy, pageSize = 100, detail, pick, remembered, opened = [] }) {
    Object.assign(this, { columns, rows, pageSize, detail, pick, remembered });
    this.opened = new Set(opened);
    this.body = element("tbody");
    this.more = button("", () => this.showFirst(this.shown * 4));
    this.headers = columns.map((column) =>
      element(
        `th.${classesOf(column)}`,
        {},
        button([column.icon, column.title], () => this.sortOnClick(column)),
      ),
    );
    this.node = element(
      "div.scroll",
      {},
      element("table", {}, element("thead", {}, element("tr", {}, this.headers)), this.body),
      element("div.controls", {}, this.more),
    );
    const titled = (title) => columns.find((column) => column.title === title);
    const asked = remembered ? setting("sort") : "";
    const column = titled(asked.replace(/^-/, ""));
    if (column) this.sort(column, asked.startsWith("-"));
    else this.sort(titled(sortBy));
  }

  sortOnClick(column) {
    this.sort(column, column === this.column ? !this.descending : undefined);
    if (this.remembered) rememberSetting("sort", (this.descending ? "-" : "") + column.title);
  }

  sort(column, descending = column.kind === "number") {
    Object.assign(this, { column, descending });
    const direction = descending ? "descending" : "ascending";
    this.headers.forEach((header, index) => {
      header.ariaSort = this.columns[index] === column ? direction : null;
    });
    this.setRows(this.rows);
  }

  setRows(rows) {
    const { value } = this.column;
    const compare = (a, b) => (typeof a === "number" ? a - b : compareText(a, b));
    const sign = this.descending ? -1 : 1;
    // Ties go by index, so that the order does not depend on earlier sorts, which a reload forgets.
    this.rows = [...rows].sort((a, b) => sign * compare(value(a), value(b)) || a.index - b.index);
    const lastOpen = this.rows.findLastIndex((row) => this.opened.has(row));
    this.showFirst(Math.max(this.pageSize, lastOpen + 1));
  }

  showFirst(count) {
    this.shown = count;
    fill(
      this.body,
      this.rows
        .slice(0, count)
        .map((row) => [this.buildRow(row), this.opened.has(row) && this.buildDetail(row)]),
    );
    this.more.hidden = count >= this.rows.length;
    this.more.textContent = `Show more (${commas(count)} of ${commas(this.rows.length)} shown)`;
  }

  scrollToOpenRow() {
    this.body.querySelector('[aria-expanded="true"]')?.scrollIntoView();
  }

  buildRow(row) {
    const node = element(
      "tr",
      {},
      this.columns.map((column) => {
        const { kind, value, cell } = column;
        const plain = () => (kind === "number" ? commas(value(row)) : value(row));
        return element(`td.${classesOf(column)}`, {}, cell ? cell(row) : plain());
      }),
    );
    if (!this.detail && !this.pick) return node;
    if (this.detail) node.ariaExpanded = this.opened.has(row);
    node.className = "active";
    node.onclick = () => (this.detail ? this.toggle(row, node) : this.pick(row));
    addKeys(node, null, { Enter: node.onclick, " ": node.onclick });
    return node;
  }

  buildDetail(row) {
    const content = element("div", {}, this.detail(row));
    const cell = element("td", { colSpan: this.columns.length }, content);
    return element("tr.detail", {}, cell);
  }

  toggle(row, node) {
    if (this.opened.delete(row)) {
      node.nextSibling.remove();
    } else {
      this.opened.add(row);
      node.after(this.buildDetail(row));
    }
    node.ariaExpanded = this.opened.has(row);
    if (this.remembered) rememberItems([...this.opened].map(({ index }) => index));
  }
}
