
// The table of launches. Only the rows in view are elements.

const ROW_HEIGHT = 24;
// Browsers lay out nothing much taller. A longer table scrolls faster than its scroll bar.
const MOST_TABLE_HEIGHT = 8_000_000;
const NARROWEST_NAME = 26;
const NARROWEST_LAST_COLUMN = 10;

class Table {
  constructor(rows) {
    this.rows = rows;
    this.frame = byId("table");
    this.body = byId("table-rows");
    // The index among the visible rows of the first element.
    this.first = 0;
    this.layOutColumns();
    this.frame.addEventListener("scroll", () => this.draw());
    this.frame.addEventListener("keydown", (event) => this.takeKey(event));
    this.body.addEventListener("click", (event) => {
      rows.choose(Number(event.target.closest("[data-row]")?.dataset.row ?? -1));
    });
    new ResizeObserver(() => this.reveal()).observe(this.frame);
    rows.listen((change) => (change === "filter" ? this.refill() : this.reveal()));
    this.refill();
  }

  layOutColumns() {
    // The names and the last column give way where the table is narrow.
    const ranges = this.rows.columns.map(({name, texts}, index, all) => {
      const width = texts.reduce((most, text) => Math.max(most, text.length - 1), name.length);
      const least = name === "kernel" ? NARROWEST_NAME / this.rows.sides.length :
          index === all.length - 1    ? NARROWEST_LAST_COLUMN :
                                        width;
      return [Math.min(width, least), width];
    });
    const tracks = ranges.map(([least, most]) => `minmax(${least + 0.1}ch, ${most + 0.1}ch)`);
    const total = ranges.reduce((sum, [least]) => sum + least + 2, 2);
    this.frame.style.setProperty("--columns", tracks.join(" "));
    this.frame.style.setProperty("--width", `${total}ch`);
    for (const {name} of this.rows.columns) {
      const cell = element("span", "", name);
      cell.setAttribute("role", "columnheader");
      byId("table-heading").append(cell);
    }
  }

  get viewHeight() { return Math.max(this.frame.clientHeight - ROW_HEIGHT, ROW_HEIGHT); }

  // Pixels of rows for one pixel of scrolling.
  get scale() {
    const height = this.rows.visible.length * ROW_HEIGHT;
    return height <= MOST_TABLE_HEIGHT ?
        1 :
        (height - this.viewHeight) / (MOST_TABLE_HEIGHT - this.viewHeight);
  }

  refill() {
    const {visible, count} = this.rows;
    byId("table-extent").style.height =
        `${Math.min(visible.length * ROW_HEIGHT, MOST_TABLE_HEIGHT)}px`;
    byId("count").textContent = visible.length === count ?
        grouped(count) :
        `${grouped(visible.length)} of ${grouped(count)}`;
    this.frame.setAttribute("aria-rowcount", String(visible.length + 1));
    this.body.replaceChildren();
    this.frame.scrollTop = 0;
    this.reveal();
  }

  reveal() {
    const index = lastAtMost(this.rows.visible, this.rows.chosen);
    if (this.rows.visible[index] === this.rows.chosen) {
      const top = this.frame.scrollTop * this.scale;
      const wanted = clamp(top, (index + 1) * ROW_HEIGHT - this.viewHeight, index * ROW_HEIGHT);
      const isFar = Math.abs(wanted - top) > this.viewHeight;
      const centred = index * ROW_HEIGHT - this.viewHeight / 3;
      if (wanted !== top) this.frame.scrollTop = (isFar ? centred : wanted) / this.scale;
    }
    this.draw();
  }

  draw() {
    const {visible} = this.rows;
    const top = this.frame.scrollTop * this.scale;
    // Some more on both sides, since the browser scrolls before it tells.
    const spare = 8;
    const first = Math.max(Math.floor(top / ROW_HEIGHT) - spare, 0);
    const end = Math.min(Math.ceil((top + this.viewHeight) / ROW_HEIGHT) + spare, visible.length);
    this.keepElements(first, end);
    this.body.style.transform = `translateY(${this.frame.scrollTop - top + first * ROW_HEIGHT}px)`;
    this.frame.removeAttribute("aria-activedescendant");
    for (const node of this.body.children) {
      const isChosen = Number(node.dataset.row) === this.rows.chosen;
      node.setAttribute("aria-selected", isChosen);
      if (isChosen) this.frame.setAttribute("aria-activedescendant", node.id);
    }
  }

  // Those that are there already stay, and need no new layout.
  keepElements(first, end) {
    const {body} = this;
    [...body.children].forEach((node, i) => {
      if (this.first + i < first || this.first + i >= end) node.remove();
    });
    const firstKept = body.children.length > 0 ? Math.max(this.first, first) : first;
    const make = (from, to) =>
        this.rows.visible.slice(from, to).map((row, i) => this.rowElement(row, from + i));
    body.append(...make(firstKept + body.children.length, end));
    body.prepend(...make(first, firstKept));
    this.first = first;
  }

  rowElement(row, index) {
    const mark = this.rows.mark(row);
    const node = element("div", mark ? `table-row mark-${mark}` : "table-row");
    node.id = `row-${row}`;
    node.dataset.row = row;
    node.setAttribute("role", "row");
    node.setAttribute("aria-rowindex", index + 2);
    for (const column of this.rows.columns) {
      const cell = inkedElement("span", cellOf(column, row));
      cell.setAttribute("role", "gridcell");
      cell.title = cell.textContent;
      node.append(cell);
    }
    return node;
  }

  takeKey(event) {
    const page = Math.floor(this.viewHeight / ROW_HEIGHT);
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (!steps) return;
    this.rows.move(steps);
    event.preventDefault();
  }
}
