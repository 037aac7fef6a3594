
// Finds the rows that have all the words of a search.

class Search {
  constructor(rows) {
    this.rows = rows;
    // Each has `positions` where its cells go by launch and not by row.
    this.fields = rows.pairs ? rows.columns.map((column) => Search.field(column, null)) : [];
    for (const {run, positions} of rows.sides) {
      const texts = run.kernels.map((kernel) => `0${kernel.name}\n${kernel.mangled}`);
      const names = {name: "kernel", texts, cells: run.kernel};
      for (const column of [...run.columns, ...run.hiddenColumns, names]) {
        this.fields.push(Search.field(column, rows.pairs ? positions : null));
      }
    }
  }

  // "GPU time" is found as gpu, and "graph:node" as graph.
  static field(column, positions) {
    return {key: column.name.toLowerCase().split(/\W/)[0], column, positions, lowered: null};
  }

  apply(query) {
    const matches = new Uint8Array(this.rows.count).fill(1);
    for (const word of query.toLowerCase().match(/(?:"[^"]*"?|[^\s"])+/g) || []) {
      const found = this.find(word.replaceAll("\"", ""));
      for (let row = 0; row < matches.length; row++) matches[row] &= found[row];
    }
    this.rows.filter(matches);
  }

  find(word) {
    const key = word.slice(0, Math.max(word.indexOf(":"), 0));
    const named = word.includes("::") && word.indexOf("::") === key.length ?
        [] :
        this.fields.filter((field) => field.key === key);
    const text = named.length > 0 ? word.slice(key.length + 1) : word;
    // stream:1 is not to find stream 10.
    const isExact = named.length > 0 && /^\d+$/.test(text);
    const found = new Uint8Array(this.rows.count);
    for (const field of named.length > 0 ? named : this.fields) {
      field.lowered ||= field.column.texts.map((inked) => textOf(inked).toLowerCase());
      const hits = field.lowered.map(
          (each) => each.includes(text) && (!isExact || each === text || !/^\d+$/.test(each)));
      if (!hits.includes(true)) continue;
      const {cells} = field.column;
      for (let row = 0; row < found.length; row++) {
        const position = field.positions ? field.positions[row] : row;
        if (position >= 0 && hits[cells[position]]) found[row] = 1;
      }
    }
    return found;
  }
}
