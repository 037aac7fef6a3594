
// The views that are only read: the result of `check` or `diff`, and the summary of each run.

const FINDINGS_AT_A_TIME = 50;

async function sheetCard(store, piece) {
  return element("section", "card", sheetElement(await loadSheet(store, piece)));
}

// `goTo` shows the launch of a row.
async function fillResult(store, index, goTo) {
  const view = byId("result");
  const findings = index.findings || [];
  const addFrom = async (first) => {
    const end = first + FINDINGS_AT_A_TIME;
    for (const {sheet, row} of findings.slice(first, end)) {
      const card = await sheetCard(store, sheet);
      if (row >= 0) card.append(button("Go to the launch", () => goTo(row)));
      view.append(card);
    }
    if (end >= findings.length) return;
    const more = button(`Show more of the other ${grouped(findings.length - end)}`, () => {
      more.remove();
      addFrom(end);
    });
    view.append(more);
  };
  view.append(await sheetCard(store, index.overview));
  await addFrom(0);
}

async function fillSummaries(store, runs) {
  for (const [i, {path, rank, summary}] of runs.entries()) {
    const card = await sheetCard(store, summary);
    const name = rank ? `${path}, rank ${rank}` : path;
    card.prepend(element("h2", "", runs.length > 1 ? `${"AB"[i]} is ${name}` : name));
    byId("summaries").append(card);
  }
}
