// Small charts on canvases.

import { figure, shortCount } from "./dom.js";

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);

// Reading a canvas's size for each picture would make the browser lay the page out each time.
const sizes = new WeakMap();
const observer = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    Object.assign(sizes.get(target), { width: contentRect.width, height: contentRect.height }).again();
  }
});

function paint(canvas, draw) {
  if (!sizes.has(canvas)) {
    sizes.set(canvas, { width: 0, height: 0 });
    observer.observe(canvas);
  }
  const size = sizes.get(canvas), pen = canvas.getContext("2d");
  size.again = () => paint(canvas, draw);
  const [width, height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  pen.scale(devicePixelRatio, devicePixelRatio);
  draw(pen, size.width, size.height);
}

function scale(values, from, to) {
  const low = Math.min(...values), span = Math.max(...values) - low;
  return (value) => from + (to - from) * (span ? (value - low) / span : 0.5);
}

function stroke(pen, points, ink, width) {
  Object.assign(pen, { strokeStyle: ink, lineWidth: width, lineJoin: "round" }).beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

// The last `length` values, with the newest at the right.
export function drawTrace(canvas, values, length, ink) {
  paint(canvas, (pen, width, height) => {
    const y = scale([0, ...values], height - 2, 2), start = length - values.length;
    stroke(pen, [[0, y(0)], [width, y(0)]], colour("line"), 1);
    stroke(pen, values.map((value, index) => [(width * (start + index)) / (length - 1), y(value)]), ink, 1.5);
  });
}

export function drawBars(canvas, values) {
  paint(canvas, (pen, width, height) => {
    const y = scale([0, 1, ...values], height, 0), pitch = Math.min(width / values.length, 28);
    pen.fillStyle = colour("line");
    pen.fillRect(0, y(0) - 1, pitch * values.length, 1);
    pen.fillStyle = colour("blue");
    values.forEach((value, index) => pen.fillRect(index * pitch, y(0), pitch * 0.75, y(value) - y(0)));
  });
}

// `curves` are [steps, values] by name, and a line marks the step `marked`.
export function drawCurves(canvas, curves, marked) {
  paint(canvas, (pen, width, height) => {
    const all = Object.entries(curves), values = all.flatMap(([, each]) => each[1]);
    Object.assign(pen, { font: "11px system-ui", fillStyle: colour("dim"), textAlign: "left" });
    if (!values.length) return pen.fillText("No episode has been reported yet", 0, height / 2);
    const steps = [0, marked, ...all.flatMap(([, each]) => each[0])], [left, bottom] = [38, height - 18];
    const x = scale(steps, left, width - 2), y = scale(values, bottom, 6);
    pen.textAlign = "right";
    for (const value of new Set([Math.min(...values), Math.max(...values)])) {
      stroke(pen, [[left, y(value)], [width, y(value)]], colour("line"), 1);
      pen.fillText(Math.abs(value) < 1000 ? figure(value) : shortCount(value), left - 5, y(value) + 4);
    }
    pen.fillText(`${shortCount(Math.max(...steps))} steps`, width, height - 2);
    stroke(pen, [[x(marked), 0], [x(marked), bottom + 4]], colour("gold"), 1.5);
    pen.textAlign = "left";
    let labelAt = left;
    all.forEach(([name, [at, each]], index) => {
      pen.fillStyle = colour(["green", "blue", "red"][index % 3]);
      stroke(pen, each.map((value, point) => [x(at[point]), y(value)]), pen.fillStyle, 2);
      pen.fillRect(x(at.at(-1)) - 2, y(each.at(-1)) - 2, 4, 4);
      if (all.length > 1) pen.fillText(name, labelAt, height - 2, 80);
      labelAt += Math.min(pen.measureText(name).width, 80) + 10;
    });
  });
}
