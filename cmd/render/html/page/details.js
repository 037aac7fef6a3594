
// The chosen launch, or the chosen pair side by side, from the pieces of ../launch_views.h.

const PARTS = ["Values", "Call", "Banks", "SASS", "Plot"];

// The instructions are a listing's only blocks of the kind "row".
function withMargins(listing, margins) {
  const byInstruction = new Map(margins);
  let count = 0;
  return listing.map((block) => {
    const margin = block.kind === "row" && byInstruction.get(count++);
    return margin ? {...block, rows: [[...block.rows[0].slice(0, -1), margin]]} : block;
  });
}

// A value may wrap on one side only. Tables of as many rows still stay level.
function alignRows(...panes) {
  const [left, right] = panes.map((pane) => [...pane.querySelectorAll("tr")]);
  if (left.length !== right.length) return;
  const heights = left.map((row, i) => [row.offsetHeight, right[i].offsetHeight]);
  heights.forEach(([a, b], i) => {
    if (a !== b) (a < b ? left : right)[i].style.height = `${Math.max(a, b)}px`;
  });
}

class Details {
  // `showFindings` opens the view that has them in full.
  constructor(store, rows, findings, showFindings) {
    this.store = store;
    this.rows = rows;
    this.findings = findings;
    this.showFindings = showFindings;
    this.plot = new Plot(store, rows);
    this.turn = 0;
    this.tabs = new Tabs(byId("tabs"), PARTS, () => {
      byId("panes").scrollTo(0, 0);
      this.show();
    });
    rows.listen((change) => change === "choice" && this.show());
  }

  async sheetsOf(side, position, part) {
    const [facts, parameters, constants, buffers, banks, heading, listing, margins] =
        await this.store.get(side.run.view[position]);
    const pieces = {
      Values: [parameters, constants, buffers],
      Call: [facts],
      Banks: [banks],
      SASS: [heading, listing],
      Plot: [],
    }[part];
    const sheets = await Promise.all(pieces.map((piece) => loadSheet(this.store, piece)));
    if (part === "SASS") sheets[1] = withMargins(sheets[1], await this.store.get(margins));
    return sheets;
  }

  async show() {
    const {chosen: row, sides, pairs} = this.rows;
    if (row < 0) return;
    const turn = ++this.turn;
    const part = PARTS[this.tabs.chosen];
    byId("details").setAttribute("aria-busy", "true");
    const changes =
        pairs && pairs.changes[row] >= 0 ? await loadSheet(this.store, pairs.changes[row]) : null;
    const sheets = await Promise.all(sides.map(
        (side) =>
            (side.positions[row] < 0 ? null : this.sheetsOf(side, side.positions[row], part))));
    if (turn !== this.turn) return;
    if (part === "Plot") {
      await this.plot.show(
          row, new Set((changes || []).flatMap((block) => block.rows.flat().map(textOf))));
      if (turn !== this.turn) return;
    }

    const marksRows =
        changes !== null && !sheets.includes(null) && part !== "Call" && part !== "Plot";
    byId("tab-note").textContent =
        marksRows ? "Shaded rows differ as text. The changes above are what counts." : "";
    byId("panes").replaceChildren(...sides.map(
        (side, i) => this.pane(side, sheets[i], part, marksRows ? rowKeys(sheets[1 - i]) : null)));
    byId("panes").hidden = part === "Plot";
    byId("plot-pane").hidden = part !== "Plot";
    this.showNotice(row, changes);
    if (sides.length === 2) alignRows(...byId("panes").children);
    this.revealShadedRow();
    byId("details").setAttribute("aria-busy", "false");
  }

  // Unless the reader has one in view already.
  revealShadedRow() {
    const panes = byId("panes");
    const frame = panes.getBoundingClientRect();
    const tops =
        [...panes.querySelectorAll(".unlike")].map((row) => row.getBoundingClientRect().top);
    if (tops.length === 0 ||
        tops.some((top) => top >= frame.top && top < frame.bottom - ROW_HEIGHT))
      return;
    panes.scrollTop += tops[0] - frame.top - frame.height / 3;
  }

  pane(side, sheets, part, others) {
    const heading = element("h2");
    if (side.label)
      heading.append(element("span", SIDE_COLOURS[this.rows.sides.indexOf(side)], side.label));
    if (sheets === null) {
      heading.append(element("span", "faint", "has no launch here"));
      return element("div", "pane", heading);
    }
    const position = side.positions[this.rows.chosen];
    heading.append(
        element("span", "", side.kernel(position).short),
        element("span", "faint", `launch ${side.number(position)} of ${side.run.seen}`));
    heading.title = side.kernel(position).name;
    return element(
        "div", part === "SASS" ? "pane listing" : "pane", heading,
        ...sheets.map((sheet) => sheetElement(sheet, others)));
  }

  showNotice(row, changes) {
    const notice = byId("notice");
    notice.className = this.rows.mark(row);
    if (changes) {
      notice.replaceChildren(sheetElement(changes.map((block) => ({...block, indent: 0}))));
    } else if (this.rows.pairs) {
      const [result, remark] =
          this.rows.columns.slice(-2).map((column) => textOf(cellOf(column, row)));
      notice.replaceChildren(element("div", "sheet", element("b", "", result), ` ${remark}`));
    } else {
      notice.replaceChildren(
          ...this.findings.filter((finding) => finding.row === row)
              .map(({brief}) => button(textOf(brief), this.showFindings, inkOf(brief))));
    }
    notice.hidden = !notice.hasChildNodes();
  }
}
