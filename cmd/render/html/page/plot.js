
// One argument or constant across launches, from the pieces of ../plots.h. A height only places a
// point. Every value that can be read is a text that cudatap made.

const MOST_CHOICES = 400;
const SIDE_COLOURS = ["accent", "second"];

// Gives `texts`, `heights` and `reals` an entry for each change, which holds `from` a launch on.
function byChange(series) {
  const {steps, readings} = series;
  const each = (list) => list && readings.map((reading) => list[reading]);
  let launch = 0;
  const from = steps.map((step) => (launch += step));
  return {
    ...series,
    from,
    texts: each(series.texts),
    heights: each(series.heights),
    reals: each(series.reals)
  };
}

class Plot {
  constructor(store, rows) {
    this.store = store;
    this.rows = rows;
    this.canvas = byId("plot");
    this.redraw = oncePerFrame(() => this.draw());
    this.choices = new Map();
    this.lines = [];
    // What the user picked last. It stays for every launch that has it.
    this.picked = "";
    this.turn = 0;
    this.xOf = (row) => row;
    byId("series").addEventListener("change", () => {
      this.picked = byId("series").value;
      this.load();
    });
    byId("series-filter").addEventListener("input", () => this.offer(byId("series").value));
    byId("reading").addEventListener("change", this.redraw);
    this.canvas.addEventListener("click", (event) => rows.choose(this.rowAt(event.offsetX)));
    new ResizeObserver(this.redraw).observe(byId("plot-frame"));
  }

  // `changed` has the names that a difference tells of.
  async show(row, changed) {
    const turn = ++this.turn;
    const choices = new Map();
    for (const side of this.rows.sides) {
      const position = side.positions[row];
      if (position < 0) continue;
      for (const group of ["arguments", "constants"]) {
        const {launches, series} = await this.store.get(side.kernel(position)[group]);
        for (const [label, varies, piece] of series) {
          let key = `${group} ${label}`;
          // Static constants of two files may have one name.
          while (choices.get(key)?.sources.some((source) => source.side === side)) key += "'";
          if (!choices.has(key)) choices.set(key, {key, label, group, varies, sources: []});
          choices.get(key).varies ||= varies;
          choices.get(key).sources.push({side, launches, piece});
        }
      }
    }
    if (turn !== this.turn) return;
    this.choices = choices;
    const all = [...choices.values()];
    const first = choices.get(this.picked) || all.find((choice) => changed.has(choice.label)) ||
        all.find((choice) => choice.varies) || all[0];
    await this.offer(first?.key);
  }

  offer(key) {
    const filter = byId("series-filter").value.toLowerCase();
    const fitting =
        [...this.choices.values()].filter(({label}) => label.toLowerCase().includes(filter));
    const select = byId("series");
    select.replaceChildren();
    for (const varies of [true, false]) {
      const all = fitting.filter((choice) => choice.varies === varies);
      const shown = all.filter((choice, i) => i < MOST_CHOICES || choice.key === key);
      const group =
          element("optgroup", "", ...shown.map((choice) => new Option(choice.label, choice.key)));
      group.label = (varies ? "Vary within a run" : "Stay the same within a run") +
          (shown.length < all.length ?
               `; the filter finds ${grouped(all.length - shown.length)} more` :
               "");
      if (shown.length > 0) select.append(group);
    }
    if (fitting.some((choice) => choice.key === key)) select.value = key;
    return this.load();
  }

  async load() {
    const turn = ++this.turn;
    const choice = this.choices.get(byId("series").value);
    const lines = await Promise.all(
        (choice?.sources || []).map(async (source) => ({
                                      ...source,
                                      series: byChange(await this.store.get(source.piece))
                                    })));
    if (turn !== this.turn) return;
    const [first] = lines;
    const isUntyped = lines.length > 0 && lines.every(({series}) => series.reals);
    if (first?.piece !== this.lines[0]?.piece) {
      const looksReal =
          isUntyped && first.series.texts.some((text) => /\(as (float|double) /.test(text));
      byId("reading").value = looksReal ? "reals" : "heights";
    }
    byId("reading").hidden = !isUntyped;
    this.lines = lines;
    byId("plot-values")
        .replaceChildren(...lines.map((line) => this.valueElement(line, choice.label)));
    byId("plot-note").textContent = choice ? this.note(choice) : "There is nothing to plot here.";
    this.redraw();
  }

  valueElement({side, launches, series}, label) {
    const position = side.positions[this.rows.chosen];
    const index = lastAtMost(launches, position);
    const text = launches[index] === position && series.texts[lastAtMost(series.from, index)];
    return element(
        "div", "",
        element(
            "span", SIDE_COLOURS[this.rows.sides.indexOf(side)],
            `\u25cf ${side.label && `${side.label}, `}launch ${side.number(position)}  `),
        text ? `${label} = ${text}` : `has no value for ${label}`);
  }

  note({group}) {
    const counts = this.lines.map(({launches}) => grouped(launches.length)).join(" and ");
    const which = group === "arguments" ? "of this kernel" : "with this module's constants";
    return [
      `The ${counts === "1" ? "only launch" : `${counts} launches`} ${which}.`,
      this.lines.some(({series}) => series.pointers) ? "Pointers go by allocation, then offset." :
                                                       "",
    ].join(" ");
  }

  // By point, on one scale for both runs. Null where a point has no place on it.
  heightsOf({series}) {
    const first = this.lines[0].series;
    if (byId("reading").value === "reals") return series.reals;
    if (series.pointers !== first.pointers) return series.heights.map(() => null);
    const shift =
        series.pointers ? 0 : Number(BigInt(series.origin ?? 0) - BigInt(first.origin ?? 0));
    return series.heights.map((height) => (height === null ? null : height + shift));
  }

  rowAt(x) {
    let best = -1;
    for (const {side, launches} of this.lines) {
      for (const position of launches) {
        const row = side.rows[position];
        if (best < 0 || Math.abs(this.xOf(row) - x) < Math.abs(this.xOf(best) - x)) best = row;
      }
    }
    return best;
  }

  draw() {
    const height = byId("plot-frame").clientHeight;
    const drawing = startDrawing(this.canvas, height);
    if (this.lines.length === 0) return;
    const heights = this.lines.map((line) => this.heightsOf(line));
    const yOf = Plot.verticalScale(heights.flat(), height);
    const left = this.drawLabels(drawing, heights, yOf);
    this.drawRuler(drawing, left, height);
    this.lines.forEach((line, i) => this.drawPoints(drawing, line, heights[i].map(yOf)));
  }

  // What has no height, such as a NaN, lies on a line of its own at the top.
  static verticalScale(heights, height) {
    const numbers = heights.filter((each) => each !== null);
    // Halved, since the difference of two doubles may overflow.
    const least = numbers.reduce((a, b) => Math.min(a, b), Infinity) / 2;
    const range = numbers.reduce((a, b) => Math.max(a, b), -Infinity) / 2 - least;
    const top = numbers.length < heights.length ? 46 : 16;
    const bottom = height - RULER_HEIGHT - 14;
    return (each) => {
      if (each === null) return 12;
      return Math.round(bottom - (range > 0 ? (each / 2 - least) / range : 0.5) * (bottom - top));
    };
  }

  // Of the values that share a line of pixels, the most extreme stands for it. So the outermost
  // labels are the least and the greatest.
  static textsByLine(lines, heights, yOf) {
    const greatest = heights.flat().reduce((most, each) => Math.max(most, each ?? most), -Infinity);
    const topLine = yOf(greatest);
    const kept = new Map();
    const texts = new Map();
    lines.forEach(({series}, i) => series.texts.forEach((text, k) => {
      if (!text) return;
      const height = heights[i][k];
      const y = yOf(height);
      if (height === null && texts.has(y) && texts.get(y) !== text) {
        texts.set(y, "not on the scale");
      } else if (!texts.has(y) || (y === topLine ? height > kept.get(y) : height < kept.get(y))) {
        kept.set(y, height);
        texts.set(y, text);
      }
    }));
    return texts;
  }

  // Grid lines pass through points, whose texts label them. Returns where the points may start.
  drawLabels({pen, width, colour, letterWidth}, heights, yOf) {
    const texts = Plot.textsByLine(this.lines, heights, yOf);
    const all = [...texts.keys()].sort((a, b) => a - b);
    const lowest = all[all.length - 1];
    const spacing = all.length > 12 ? 44 : 15;
    const labelled = [];
    for (const y of all) {
      const hasRoom =
          y - labelled[labelled.length - 1] >= Math.min(spacing, 30) && lowest - y >= spacing;
      if (labelled.length === 0 || y === lowest || hasRoom) labelled.push(y);
    }
    const longest = labelled.reduce((most, y) => Math.max(most, texts.get(y).length), 0);
    const letters = Math.min(longest, Math.floor(width / 2.5 / letterWidth));
    const left = 22 + letters * letterWidth;
    pen.textAlign = "right";
    for (const y of labelled) {
      pen.fillStyle = colour("line");
      pen.fillRect(left, y, width - left - 12, 1);
      pen.fillStyle = colour("faint");
      pen.fillText(cutTo(texts.get(y), letters), left - 10, y);
    }
    return left + 14;
  }

  drawRuler({pen, width, colour}, left, height) {
    let first = Infinity;
    let last = -Infinity;
    for (const {side, launches} of this.lines) {
      for (const position of launches) {
        first = Math.min(first, side.rows[position]);
        last = Math.max(last, side.rows[position]);
      }
    }
    const room = width - left - 32;
    this.xOf = (row) =>
        Math.round(left + (last > first ? (row - first) / (last - first) : 0.5) * room);
    pen.textAlign = "center";
    pen.fillStyle = colour("faint");
    for (const tick of ticksBetween(first, last, room / 70).ticks) {
      pen.fillText(this.rows.number(tick), this.xOf(tick), height - RULER_HEIGHT / 2);
    }
    pen.fillStyle = colour("chosen");
    pen.globalCompositeOperation = "destination-over";
    pen.fillRect(this.xOf(this.rows.chosen) - 8, 0, 16, height - RULER_HEIGHT);
    pen.globalCompositeOperation = "source-over";
  }

  // B's are rings, so that A's show through them.
  drawPoints({pen, colour}, {side, launches, series}, ys) {
    const isRing = this.rows.sides.indexOf(side) === 1;
    const radius = launches.length > 300 ? 1.5 : launches.length > 60 ? 2.5 : 3.5;
    const drawn = new Set();
    pen.fillStyle = pen.strokeStyle = colour(SIDE_COLOURS[Number(isRing)]);
    pen.lineWidth = radius / 2;
    let point = -1;
    launches.forEach((position, index) => {
      if (series.from[point + 1] === index) point++;
      const x = this.xOf(side.rows[position]);
      const spot = (x >> 1) * 65536 + (ys[point] >> 1);
      if (!series.texts[point] || drawn.has(spot)) return;
      drawn.add(spot);
      pen.beginPath();
      pen.arc(x, ys[point] + 0.5, isRing ? radius * 1.5 : radius, 0, 2 * Math.PI);
      if (isRing)
        pen.stroke();
      else
        pen.fill();
    });
  }
}
