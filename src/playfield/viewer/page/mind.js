// What a player senses, and what it thinks of doing.

import { colour, drawBars, drawTrace } from "./charts.js";
import { byId, element, figure, setText } from "./dom.js";

const TRACE_LENGTH = 120, MOST_NAMED_CHOICES = 6;
let rows = [], values = [], rewards = [], lastStep = 0;

export function setUpMind(labels) {
  rows = labels.map(({ choices }) => (choices.length ? choicesRow(choices) : axisRow()));
  byId("actions").replaceChildren(
    ...labels.map(({ name }, index) => element("div", { className: "action" }, element("span", {}, name), rows[index].view)),
  );
  byId("senses").replaceChildren();
  byId("eyes").replaceChildren();
}

export function showMind({ title, senses, action, spans, probabilities, value, reward, step }) {
  const isPerson = title === "You";
  setText(byId("mind-title"), isPerson ? "What you do" : probabilities ? "What the agent thinks" : "What it does");
  setText(byId("senses-title"), isPerson ? "What an agent would sense" : "What it senses");
  const beliefs = probabilities ? [...spans, ...probabilities] : [];
  rows.forEach((row, index) => row.show(action[index], beliefs[index]));

  if (step <= lastStep) [values, rewards] = [[], []];
  lastStep = step;
  byId("value-row").hidden = value === null;
  values = trace("value", values, value ?? 0, "blue");
  rewards = trace("reward", rewards, reward, "gold");
  senses.filter((sense) => sense.picture).forEach(showPixels);
  senses.filter((sense) => sense.values).forEach(showValues);
}

function trace(name, history, newest, ink) {
  const recent = [...history, newest].slice(-TRACE_LENGTH);
  setText(byId(name), figure(newest));
  drawTrace(byId(`${name}s`), recent, TRACE_LENGTH, colour(ink));
  return recent;
}

function choicesRow(names) {
  const isNamed = names.length <= MOST_NAMED_CHOICES;
  const cells = names.map((name) =>
    element("div", { className: "choice", title: name }, element("i"), element("span", {}, isNamed ? name : "")),
  );
  return {
    view: element("div", { className: names.length > 24 ? "choices many" : "choices" }, ...cells),
    show(chosen, shares) {
      cells.forEach((cell, choice) => {
        cell.classList.toggle("chosen", choice === chosen);
        cell.firstChild.style.scale = `1 ${shares ? shares[choice] : Number(choice === chosen)}`;
      });
    },
  };
}

function axisRow() {
  const [band, mark] = [element("i"), element("b")], place = (value) => `${50 + 49 * value}%`;
  return {
    view: element("div", { className: "axis", title: "From -1 to 1" }, band, mark),
    show(chosen, [low, high] = [chosen, chosen]) {
      mark.style.left = place(chosen);
      Object.assign(band.style, { left: place(low), width: `${49 * (high - low)}%` });
    },
  };
}

function showPixels({ name, picture, size: [height, width] }, index) {
  const view = viewIn("eyes", index, () => element("img", { alt: name }), `Its ${width} × ${height} pixels`);
  view.src = `data:image/png;base64,${picture}`;
}

function showValues({ name, values }, index) {
  drawBars(viewIn("senses", index, () => element("canvas", { className: "chart" }), name), values);
}

function viewIn(id, index, make, caption) {
  if (!byId(id).children[index]) byId(id).append(element("div", { className: "sense" }, make(), element("span", {}, caption)));
  return byId(id).children[index].firstChild;
}
