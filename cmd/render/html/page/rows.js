
// The rows that the table, the timeline and the plot share: launches, or pairs of them.
//
// A run of the index has lists with an entry for each launch, by its position: `view`, `kernel`,
// `track`, `called`, and with GPU times `start` and `end`. Its `columns` are the table of `show`.

function cellOf(column, row) { return column.texts[column.cells[row]]; }

// One run, and where its launches are among the rows.
class Side {
  constructor(run, label, positions) {
    this.run = run;
    this.label = label;
    // By row. It is -1 where this run has no launch.
    this.positions = positions;
    this.rows = new Int32Array(run.view.length);
    positions.forEach((position, row) => {
      if (position >= 0) this.rows[position] = row;
    });
  }

  number(position) { return textOf(cellOf(this.run.columns[0], position)); }

  kernel(position) { return this.run.kernels[this.run.kernel[position]]; }
}

class Rows {
  constructor(index) {
    this.pairs = index.pairs;
    this.sides = this.pairs ?
        index.runs.map((run, i) => new Side(run, "AB"[i], this.pairs.positions[i])) :
        index.runs.map((run) => new Side(run, "", run.view.map((_, position) => position)));
    this.columns = this.pairs ? this.pairs.columns : index.runs[0].columns;
    this.marks = index.marks;
    this.count = this.marks.length;
    this.chosen = -1;
    this.listeners = [];
    this.filter(new Uint8Array(this.count).fill(1));
  }

  // The listener gets "filter" or "choice".
  listen(listener) { this.listeners.push(listener); }

  // "red" or "yellow" for a finding or a difference, and else empty.
  mark(row) {
    const ink = INKS[this.marks[row]];
    return ink === "red" || ink === "yellow" ? ink : "";
  }

  filter(matches) {
    this.matches = matches;
    this.visible = [];
    for (let row = 0; row < this.count; row++) {
      if (matches[row]) this.visible.push(row);
    }
    this.listeners.forEach((listener) => listener("filter"));
  }

  choose(row) {
    if (row === undefined || row < 0) return;
    this.chosen = row;
    this.listeners.forEach((listener) => listener("choice"));
  }

  // Among the visible rows. The chosen one need not be one of them.
  move(steps) {
    const before = lastAtMost(this.visible, this.chosen);
    const from = steps < 0 && this.visible[before] !== this.chosen ? before + 1 : before;
    this.choose(this.visible[clamp(from + steps, 0, this.visible.length - 1)]);
  }

  moveToMark(direction) {
    for (let row = this.chosen + direction; row >= 0 && row < this.count; row += direction) {
      if (this.matches[row] && this.mark(row)) return this.choose(row);
    }
  }

  // That of the launch in the first run, for an axis.
  number(row) {
    const [side] = this.sides;
    return side.positions[row] >= 0 ? side.number(side.positions[row]) : "";
  }

  rowOfNumber(number) {
    const [side] = this.sides;
    const position = side.run.columns[0].texts.indexOf(`0${number}`);
    return position < 0 ? -1 : side.rows[position];
  }
}
