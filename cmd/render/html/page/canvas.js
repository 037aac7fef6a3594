
// What the timeline and the plot share of drawing.

// Clears a canvas, at the screen's resolution. `colour` gives a variable of theme.css.
function startDrawing(canvas, height) {
  const width = canvas.parentElement.clientWidth;
  const ratio = window.devicePixelRatio || 1;
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(width * ratio);
  canvas.height = Math.round(height * ratio);
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  pen.scale(ratio, ratio);
  pen.font = `11px ${colour("mono")}`;
  pen.textBaseline = "middle";
  return {pen, width, colour, letterWidth: pen.measureText("0").width};
}

// Returns a function that has `draw` called before the next frame, and only once.
function oncePerFrame(draw) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      draw();
    });
  };
}

function cutTo(text, letters) {
  return text.length <= letters ? text :
                                  `${text.slice(0, Math.max(Math.floor(letters) - 1, 0))}\u2026`;
}

// Whole, round numbers between two others, at most `most` of them.
function ticksBetween(from, to, most) {
  const least = Math.max((to - from) / Math.max(most, 1), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const ticks = [];
  for (let i = 0; i <= most; i++) ticks.push((Math.ceil(from / step) + i) * step);
  return {ticks: ticks.filter((tick) => tick <= to), step};
}
