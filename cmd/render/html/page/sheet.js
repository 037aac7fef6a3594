
// A sheet is what a command would print, as the blocks of ../../page.h.

const BLOCK_KINDS = ["line", "row", "table"];
const ROWS_AT_FIRST = 2500;
// A longer name or type would leave its row's value no room.
const LONGEST_UNWRAPPED = 16;
const WORD_TOO_LONG = /\S{28}/;

async function loadSheet(store, piece) {
  const blocks = await store.get(piece);
  return Promise.all(blocks.map(
      async ([kind, indent, ...rows]) =>
          ({kind: BLOCK_KINDS[kind], indent, rows: await store.all(rows)})));
}

function rowKey(cells) { return cells.join("\n"); }

function rowKeys(sheets) {
  return new Set(sheets.flat().flatMap((block) => block.rows.map(rowKey)));
}

function isHeading(cells) {
  const ink = inkOf(cells[0] || "0");
  return cells.length > 2 && ink !== "plain" && cells.every((cell) => inkOf(cell) === ink);
}

function tableElement(rows, isUnlike) {
  const columns = rows.reduce((most, cells) => Math.max(most, cells.length), 0);
  const table = element("table");
  rows.forEach((cells, index) => {
    const heads = index === 0 && isHeading(cells);
    const row = element("tr", isUnlike(cells) ? "unlike" : "");
    // The last cell with any text takes the room of those after it.
    const count = cells.map((cell) => textOf(cell) !== "").lastIndexOf(true) + 1;
    for (const cell of cells.slice(0, count)) {
      const node = heads ? element("th", "", textOf(cell)) : inkedElement("td", cell);
      if (cell.length > LONGEST_UNWRAPPED) node.classList.add("wraps");
      if (WORD_TOO_LONG.test(cell)) node.classList.add("breaks");
      row.append(node);
    }
    if (count > 0) row.lastChild.colSpan = columns - count + 1;
    table.append(row);
  });
  return table;
}

function blockElement(kind, rows, isUnlike) {
  if (kind === "table") return tableElement(rows, isUnlike);
  const [cells] = rows;
  if (kind === "row") {
    return element(
        "div", isUnlike(cells) ? "row unlike" : "row",
        ...cells.map((cell) => inkedElement("span", cell)));
  }
  const text = textOf(cells[0]);
  return text ? element("div", `line ${inkOf(cells[0])}`, text) : element("div", "gap");
}

// `others` has the keys of the rows beside it, if those that it lacks are to be marked.
function sheetElement(blocks, others = null, limit = ROWS_AT_FIRST) {
  const sheet = element("div", "sheet");
  const isUnlike = (cells) => others !== null && !others.has(rowKey(cells));
  let count = 0;
  for (const {kind, indent, rows} of blocks) {
    if (count < limit) {
      const node = blockElement(kind, rows.slice(0, limit - count), isUnlike);
      sheet.append(indent > 0 ? indented(node, indent) : node);
    }
    count += rows.length;
  }
  if (count > limit) {
    sheet.append(button(
        `Show all ${grouped(count)} rows`,
        () => sheet.replaceChildren(...sheetElement(blocks, others, Infinity).childNodes)));
  }
  return sheet;
}

function indented(node, indent) {
  const frame = element("div", "", node);
  frame.style.paddingLeft = `${indent}ch`;
  return frame;
}
