// A sortable table that builds only the rows it shows.

const compareText = new Intl.Collator("en", { numeric: true }).compare;

/**
 * A column is {title, value(row)}, with an optional `cell(row)` and a `kind` of "number" or "name".
 * A row opens to `detail(row)`, or calls `pick(row)`, if either is given.
 */
class Table {
  constructor({ columns, rows, sortBy, pageSize = 100, detail, pick }) {
    Object.assign(this, { columns, pageSize, detail, pick });
    this.opened = new Set();
    this.body = element("tbody");
    this.more = button("", () => this.showFirst(this.shown * 4));
    this.headers = columns.map((column) =>
      element(
        `th.${column.kind ?? "text"}`,
        {},
        button(column.title, () => this.sort(column)),
      ),
    );
    this.node = element(
      "div.scroll",
      {},
      element("table", {}, element("thead", {}, element("tr", {}, this.headers)), this.body),
      element("div.controls", {}, this.more),
    );
    this.rows = rows;
    this.sort(columns.find((column) => column.title === sortBy));
  }

  sort(column) {
    this.descending = column === this.column ? !this.descending : column.kind === "number";
    this.column = column;
    const direction = this.descending ? "descending" : "ascending";
    this.headers.forEach((header, index) => {
      header.ariaSort = this.columns[index] === column ? direction : null;
    });
    this.setRows(this.rows);
  }

  setRows(rows) {
    const { value } = this.column;
    const compare = (a, b) => (typeof a === "number" ? a - b : compareText(a, b));
    this.rows = [...rows].sort((a, b) => compare(value(a), value(b)) * (this.descending ? -1 : 1));
    this.showFirst(this.pageSize);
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

  /** Opens a row and scrolls to it. */
  reveal(row) {
    const position = this.rows.indexOf(row);
    if (position < 0) return;
    this.opened = new Set([row]);
    this.showFirst(Math.max(this.shown, position + 1));
    this.body.children[position].scrollIntoView();
  }

  buildRow(row) {
    const node = element(
      "tr",
      {},
      this.columns.map(({ kind, value, cell }) => {
        const plain = () => (kind === "number" ? commas(value(row)) : value(row));
        return element(`td.${kind ?? "text"}`, {}, cell ? cell(row) : plain());
      }),
    );
    if (!this.detail && !this.pick) return node;
    if (this.detail) node.ariaExpanded = this.opened.has(row);
    node.className = "active";
    node.tabIndex = 0;
    node.onclick = () => (this.detail ? this.toggle(row, node) : this.pick(row));
    node.onkeydown = (event) => {
      if (event.key === "Enter") node.click();
    };
    return node;
  }

  buildDetail(row) {
    const cell = element("td", { colSpan: this.columns.length }, this.detail(row));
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
  }
}
