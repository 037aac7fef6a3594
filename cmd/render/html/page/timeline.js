
// The launches of each stream, by GPU time, by the time of their calls, or in their order.

const RULER_HEIGHT = 22;
const LANE_HEIGHT = 26;
// A canvas cannot be much taller, so the lanes of very many streams shrink.
const MOST_LANES_HEIGHT = 8000;

const AXES = {
  gpu:
      ["GPU time", "A kernel's start and end on the GPU. One that has none is a tick at its call."],
  order: ["launch order", "All launches are equally wide."],
  call: ["time of the call", "When the host made each call, not when its kernel ran."],
};

function timeInWords(nanoseconds, step) {
  const [unit, size] = Math.abs(nanoseconds) >= 1e9 ? ["s", 1e9] :
      Math.abs(nanoseconds) >= 1e6                  ? ["ms", 1e6] :
                                                      ["us", 1e3];
  return `${(nanoseconds / size).toFixed(clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, 9))} ${
      unit}`;
}

class Timeline {
  constructor(rows) {
    this.rows = rows;
    this.canvas = byId("timeline");
    this.redraw = oncePerFrame(() => this.draw());
    this.lanes = [];
    const hues = new Map();
    const hueOf = ({name}) => hues.get(name) ?? hues.set(name, hues.size).get(name);
    this.parts = rows.sides.map((side) => {
      const firstLane = this.lanes.length;
      for (const name of side.run.tracks) this.lanes.push(name && `${side.label} ${name}`.trim());
      return {side, firstLane, hues: side.run.kernels.map(hueOf), starts: [], ends: []};
    });
    this.laneHeight = clamp(MOST_LANES_HEIGHT / this.lanes.length, 0, LANE_HEIGHT);
    this.gutter = 0;
    this.width = 1;
    this.isTimed = rows.sides.every((side) => side.run.start.length > 0);
    this.offerAxes();
    this.followPointer();
    new ResizeObserver(this.redraw).observe(byId("timeline-frame"));
    rows.listen((change) => (change === "choice" ? this.reveal() : this.redraw()));
  }

  offerAxes() {
    const select = byId("axis");
    for (const [axis, [label]] of Object.entries(AXES)) {
      if (axis !== "gpu" || this.isTimed) select.append(new Option(label, axis));
    }
    select.value = this.isTimed && !this.rows.pairs ? "gpu" : "order";
    select.addEventListener("change", () => this.setAxis(select.value));
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-all").addEventListener("click", () => this.zoom(Infinity));
    this.setAxis(select.value);
  }

  setAxis(axis) {
    this.axis = axis;
    this.least = Infinity;
    this.most = -Infinity;
    for (const part of this.parts) {
      const {run, rows} = part.side;
      const origin = this.rows.pairs ? run.called[0] : 0;
      const times = (onGpu) => run.called.map((called, i) => (onGpu[i] ?? called) - origin);
      part.starts = axis === "order" ? rows : times(axis === "gpu" ? run.start : []);
      part.ends =
          axis === "order" ? rows.map((row) => row + 1) : times(axis === "gpu" ? run.end : []);
      this.least = part.starts.reduce((least, start) => Math.min(least, start), this.least);
      this.most = part.ends.reduce((most, end) => Math.max(most, end), this.most);
    }
    if (axis !== "order") {
      const margin = Math.max((this.most - this.least) / 100, 500);
      this.least -= margin;
      this.most += margin;
    }
    byId("axis-note").textContent = [
      AXES[axis][1],
      !this.rows.pairs     ? "" :
          axis === "order" ? "The numbers are A's." :
                             "From each run's first call.",
      this.isTimed ? "" : "For GPU times, record with --timing.",
    ].join(" ");
    this.show(this.least, Infinity);
  }

  show(from, span) {
    this.span = Math.min(Math.max(span, this.axis === "order" ? 3 : 200), this.most - this.least);
    this.from = clamp(from, this.least, this.most - this.span);
    this.redraw();
  }

  // Where the chosen launch is, in the first run that has it.
  chosenPlace() {
    for (const {side, starts, ends, firstLane} of this.parts) {
      const position = side.positions[this.rows.chosen];
      if (position >= 0) {
        return {
          at: (starts[position] + ends[position]) / 2,
          lane: firstLane + side.run.track[position]
        };
      }
    }
    return {at: this.from + this.span / 2, lane: 0};
  }

  zoom(factor, around = clamp(this.chosenPlace().at, this.from, this.from + this.span)) {
    const share = (around - this.from) / this.span;
    this.show(this.from, this.span * factor);
    this.show(around - share * this.span, this.span);
  }

  reveal() {
    const {at, lane} = this.chosenPlace();
    this.show(
        at < this.from || at > this.from + this.span ? at - this.span / 2 : this.from, this.span);
    const frame = byId("timeline-frame");
    const top = lane * this.laneHeight;
    frame.scrollTop =
        clamp(frame.scrollTop, top + RULER_HEIGHT + this.laneHeight - frame.clientHeight, top);
  }

  get scale() { return Math.max(this.width - this.gutter, 1) / this.span; }

  followPointer() {
    const {canvas} = this;
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      drag = {x: event.clientX, from: this.from, hasMoved: false};
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) {
        const hit = this.launchAt(event);
        canvas.title = hit ?
            `launch ${hit.side.number(hit.position)}, ${hit.side.kernel(hit.position).short}` :
            "";
        return;
      }
      drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3;
      if (drag.hasMoved) this.show(drag.from - (event.clientX - drag.x) / this.scale, this.span);
    });
    canvas.addEventListener("pointerup", (event) => {
      const hit = drag && !drag.hasMoved && this.launchAt(event);
      if (hit) this.rows.choose(hit.side.rows[hit.position]);
    });
    canvas.addEventListener("lostpointercapture", () => (drag = null));
    canvas.addEventListener("wheel", (event) => {
      const frame = canvas.parentElement;
      if (frame.scrollHeight > frame.clientHeight && !event.ctrlKey) return;
      event.preventDefault();
      this.show(this.from + event.deltaX / this.scale, this.span);
      this.zoom(
          2 ** clamp(event.deltaY / 200, -1, 1),
          this.from + (event.offsetX - this.gutter) / this.scale);
    }, {passive: false});
    canvas.addEventListener("keydown", (event) => {
      const step = {ArrowLeft: -0.2, ArrowRight: 0.2}[event.key];
      if (step) this.show(this.from + step * this.span, this.span);
    });
  }

  launchAt({offsetX, offsetY}) {
    const lane = Math.floor((offsetY - RULER_HEIGHT) / this.laneHeight);
    const at = this.from + (offsetX - this.gutter) / this.scale;
    let hit = null;
    let nearest = offsetX < this.gutter ? 0 : 6 / this.scale;
    for (const {side, firstLane, starts, ends} of this.parts) {
      for (let position = 0; position < starts.length; position++) {
        if (firstLane + side.run.track[position] !== lane) continue;
        const distance = Math.max(starts[position] - at, at - ends[position], 0);
        if (distance >= nearest) continue;
        nearest = distance;
        hit = {side, position};
      }
    }
    return hit;
  }

  draw() {
    const height = RULER_HEIGHT + this.lanes.length * this.laneHeight + 4;
    const drawing = startDrawing(this.canvas, height);
    const {pen, width, colour, letterWidth} = drawing;
    const letters = Math.min(this.lanes.reduce((most, name) => Math.max(most, name.length), 0), 36);
    this.width = width - 10;
    this.gutter = 24 + letters * letterWidth;
    pen.fillStyle = colour("faint");
    this.lanes.forEach((name, lane) => {
      if (this.laneHeight < 12) return;
      pen.fillText(cutTo(name, letters), 12, RULER_HEIGHT + (lane + 0.5) * this.laneHeight);
    });
    pen.beginPath();
    pen.rect(this.gutter - 2, 0, this.width - this.gutter + 4, height);
    pen.clip();
    this.drawRuler(drawing, height);
    // What matters most is drawn last, since thousands may share a pixel.
    const {matches} = this.rows;
    pen.globalAlpha = 0.22;
    this.drawLaunches(drawing, (row) => !matches[row]);
    pen.globalAlpha = 1;
    for (const mark of ["", "yellow", "red"]) {
      this.drawLaunches(drawing, (row) => matches[row] && this.rows.mark(row) === mark);
    }
    pen.strokeStyle = colour("text");
    pen.lineWidth = 2;
    for (const part of this.parts) {
      const position = part.side.positions[this.rows.chosen];
      if (!(position >= 0)) continue;
      const {x, y, boxWidth} = this.boxOf(part, position);
      pen.strokeRect(x - 1, y - 1, boxWidth + 2, this.laneHeight - 4);
    }
  }

  drawRuler({pen, colour, letterWidth}, height) {
    const {ticks, step} =
        ticksBetween(this.from, this.from + this.span, (this.width - this.gutter) / 110);
    for (const tick of ticks) {
      const x = Math.round(this.gutter + (tick - this.from) * this.scale);
      pen.fillStyle = colour("line");
      pen.fillRect(x, 5, 1, height);
      pen.fillStyle = colour("faint");
      const label = this.axis === "order" ? this.rows.number(tick) : timeInWords(tick, step);
      if (x + 5 + label.length * letterWidth <= this.width) pen.fillText(label, x + 5, 12);
    }
  }

  boxOf({side, firstLane, starts, ends}, position) {
    const edge = (at) => Math.round(
        clamp(this.gutter + (at - this.from) * this.scale, this.gutter - 6, this.width + 6));
    const x = edge(starts[position]);
    const full = edge(ends[position]) - x;
    const y = RULER_HEIGHT + (firstLane + side.run.track[position]) * this.laneHeight + 3;
    return {x, y, boxWidth: full > 4 ? full - 1 : Math.max(full, 2)};
  }

  drawLaunches({pen, colour, letterWidth}, isTaken) {
    // A thin box needs a stronger colour than one with a name in it.
    const [wide, thin] =
        [["kernels", "differs", "inherits"], ["thin-kernels", "red", "yellow"]].map(
            ([kernels, red, yellow]) =>
                ({kernels: colour(kernels).split(" "), red: colour(red), yellow: colour(yellow)}));
    const text = colour("text");
    const {from, scale} = this;
    const to = from + this.span;
    for (const part of this.parts) {
      const {side, starts, ends} = part;
      const {track, kernel} = side.run;
      // By track: the pixel at which the last box ended.
      const lastEnds = new Float64Array(side.run.tracks.length).fill(NaN);
      for (let position = 0; position < starts.length; position++) {
        if (ends[position] < from || starts[position] > to) continue;
        const end = Math.round((ends[position] - from) * scale);
        const row = side.rows[position];
        if (end === lastEnds[track[position]] || !isTaken(row)) continue;
        lastEnds[track[position]] = end;
        const {x, y, boxWidth} = this.boxOf(part, position);
        const fills = boxWidth < 5 ? thin : wide;
        // Between two runs, only differences have a colour. The first is grey.
        const hue = this.rows.pairs ? 0 : (part.hues[kernel[position]] + 1) % fills.kernels.length;
        pen.fillStyle = fills[this.rows.mark(row)] || fills.kernels[hue];
        pen.fillRect(x, y, boxWidth, Math.max(this.laneHeight - 6, 1));
        if (boxWidth < 6 * letterWidth || this.laneHeight < LANE_HEIGHT) continue;
        pen.fillStyle = text;
        pen.fillText(
            cutTo(side.kernel(position).short, (boxWidth - 12) / letterWidth), x + 7, y + 10.5);
      }
    }
  }
}
