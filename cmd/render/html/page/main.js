
// Puts the page together, from the index of ../run_page.cpp or ../diff_page.cpp.

class Report {
  constructor(store, index) {
    this.store = store;
    this.index = index;
    const findings =
        index.findings?.length ? `Findings (${grouped(index.findings.length)})` : "Findings";
    const views = [
      index.marks?.length > 0 && ["launches", "Launches"],
      ["result", index.findings ? findings : "Result"],
      index.runs.length > 0 && ["summaries", index.runs.length > 1 ? "Runs" : "Run"],
    ].filter(Boolean);
    this.viewIds = views.map(([id]) => id);
    this.views = new Tabs(byId("views"), views.map(([, label]) => label), (chosen) => {
      this.viewIds.forEach((id, i) => (byId(id).hidden = i !== chosen));
    });
    // What each key does, outside of text fields.
    this.keys = {t: () => this.toggleTheme(), "?": () => byId("keys").showModal()};
  }

  async start() {
    const {store, index} = this;
    document.title = `${index.title} - cudatap`;
    byId("title").textContent = byId("title").title = index.title;
    const verdict = byId("verdict");
    verdict.textContent = textOf(index.verdict);
    verdict.className = inkOf(index.verdict);
    verdict.hidden = false;
    verdict.addEventListener("click", () => this.openView("result"));
    byId("theme").addEventListener("click", this.keys.t);
    byId("show-keys").addEventListener("click", this.keys["?"]);
    document.addEventListener("keydown", (event) => this.takeKey(event));
    this.views.choose(0);
    if (this.viewIds.includes("launches")) this.startLaunches();
    await fillResult(store, index, (row) => {
      this.openView("launches");
      this.rows.choose(row);
      byId("table").focus();
    });
    await fillSummaries(store, index.runs);
  }

  startLaunches() {
    const rows = (this.rows = new Rows(this.index));
    byId("launches").classList.toggle("pairs", Boolean(rows.pairs));
    new Table(rows);
    const timeline = (this.timeline = new Timeline(rows));
    this.details =
        new Details(this.store, rows, this.index.findings || [], () => this.openView("result"));
    this.details.tabs.choose(0);
    this.startSearch();
    const launchKeys = {
      j: () => rows.move(1),
      k: () => rows.move(-1),
      n: () => rows.moveToMark(1),
      p: () => rows.moveToMark(-1),
      "/": () => byId("search").focus(),
      "+": () => timeline.zoom(0.5),
      "=": () => timeline.zoom(0.5),
      "-": () => timeline.zoom(2),
      0: () => timeline.zoom(Infinity),
    };
    PARTS.forEach((_, i) => (launchKeys[i + 1] = () => this.details.tabs.choose(i)));
    for (const [key, action] of Object.entries(launchKeys)) {
      this.keys[key] = () => {
        this.openView("launches");
        action();
      };
    }
    const what = rows.pairs ? "difference" : "finding";
    const hasMarks = rows.marks.some((_, row) => rows.mark(row));
    for (const [which, key] of [["next", "n"], ["previous", "p"]]) {
      const control = byId(`${which}-mark`);
      control.title = `The ${which} launch with a ${what} (${key})`;
      control.setAttribute("aria-label", control.title);
      control.hidden = !hasMarks;
      control.addEventListener("click", this.keys[key]);
    }
    window.addEventListener("hashchange", () => rows.choose(this.rowInAddress()));
    rows.choose([this.rowInAddress(), this.index.open, 0].find((row) => row >= 0));
    byId("table").focus({preventScroll: true, focusVisible: false});
  }

  startSearch() {
    const search = new Search(this.rows);
    const field = byId("search");
    field.addEventListener("input", () => search.apply(field.value));
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      if (!this.rows.matches[this.rows.chosen]) this.rows.choose(this.rows.visible[0]);
      byId("table").focus();
      event.preventDefault();
    });
  }

  // As in run.html#launch=41.
  rowInAddress() {
    const found = /^#launch=(\d+)$/.exec(location.hash);
    return found ? this.rows.rowOfNumber(found[1]) : -1;
  }

  openView(id) { this.views.choose(this.viewIds.indexOf(id)); }

  takeKey(event) {
    const isTyping = event.target.matches("input, select") || byId("keys").open;
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !this.keys[event.key]) return;
    event.preventDefault();
    this.keys[event.key]();
  }

  toggleTheme() { this.setTheme(document.documentElement.dataset.theme !== "dark"); }

  setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    this.timeline?.redraw();
    this.details?.plot.redraw();
  }
}

// What is on the page may be out of date by then, so none of it stays.
function fail(reason) {
  byId("status").textContent =
      `This page cannot be shown: ${reason}. It may be damaged, or the browser ` +
      "older than Chrome 103, Firefox 113 or Safari 16.4. Write it again, or use cudatap show.";
  byId("status").hidden = false;
  document.querySelector("main").hidden = true;
}

async function main() {
  const store = new Store();
  const report = new Report(store, await store.get(Number(document.body.dataset.index)));
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  prefersDark.addEventListener("change", () => report.setTheme(prefersDark.matches));
  report.setTheme(prefersDark.matches);
  await report.start();
  byId("status").hidden = true;
}

window.addEventListener("unhandledrejection", (event) => fail(event.reason));
main();
