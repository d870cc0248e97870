// A game on screen, with its buttons and panels.

import { addressOf } from "./address.js";
import { drawCurves } from "./charts.js";
import { Connection } from "./connection.js";
import { byId, element, setText, shortCount } from "./dom.js";
import { listenToKeys, showControls } from "./keys.js";
import { showKnobs } from "./knobs.js";
import { setUpMind, showMind } from "./mind.js";
import { clearScores, showBanner, showScores } from "./scores.js";

const MODES = { watch: "Watch", play: "Play", versus: "Play against it" };
const TOAST_SECONDS = 8;
const screen = byId("picture").getContext("2d", { alpha: false });
let connection = null, wanted = null, playing = null, staging = null, settings = null, toastTimer = 0;

export function openShow(choice) {
  byId("gallery").hidden = true;
  byId("show").hidden = false;
  if (choice.entry !== wanted?.entry) {
    closeShow();
    settings = { paused: false, speed: 1, camera: 0, senses: true };
    connection = new Connection({ onMessage, onFrame, onLost });
    setText(byId("status"), "Loading");
  }
  connection.send({ choice: (wanted = choice) });
}

export function closeShow() {
  connection?.close();
  connection = wanted = playing = staging = null;
  for (const id of ["title", "modes", "sides"]) byId(id).replaceChildren();
  for (const id of ["training", "recording", "knobs-panel", "toast"]) byId(id).hidden = true;
  byId("show").classList.add("empty");
  clearScores();
  setUpMind([]);
  document.title = "Playfield";
  screen.clearRect(0, 0, screen.canvas.width, screen.canvas.height);
  showControls([]);
}

export function stopWith(reason) {
  byId("gallery").hidden = true;
  byId("show").hidden = false;
  setText(byId("status"), reason);
}

function onLost() {
  if (!byId("status").textContent.includes("tabs")) stopWith("Playfield has stopped. Start it again, and reload this page.");
  wanted = null;
}

function onMessage(message) {
  if (message.status) setText(byId("status"), message.status);
  if (message.staging) setUp(message.staging);
  if (message.run) showRun(message.run);
  if (message.error && message.stopped) stopWith(message.error);
  else if (message.error) refuse(message.error);
}

// The last choice plays on.
function refuse(reason) {
  Object.assign(byId("toast"), { textContent: reason, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 1000 * TOAST_SECONDS);
  if (!playing) return setText(byId("status"), reason);
  history.replaceState(null, "", addressOf((wanted = playing)));
  showKnobs(staging.knobs, playing.parameters, chooseParameters);
}

function setUp(given) {
  const isNewMode = given.mode !== staging?.mode, isWatching = given.mode === "watch";
  [staging, playing] = [given, given.choice];
  byId("show").classList.remove("empty");
  setText(byId("title"), given.title);
  document.title = `${given.title} · Playfield`;
  const tab = (text, isCurrent, change) =>
    element("a", { href: addressOf({ ...playing, ...change }), ariaCurrent: String(isCurrent) }, text);
  byId("modes").replaceChildren(...given.modes.map((mode) => tab(MODES[mode], mode === given.mode, { mode })));
  const sides = given.sides.length > 1 ? given.sides : [];
  byId("sides").replaceChildren(...sides.map((side) => tab(side, side === given.side, { side })));
  byId("camera").replaceChildren(...given.cameras.map((name) => element("option", {}, name)));
  byId("camera-label").hidden = given.cameras.length < 2;
  byId("recording").hidden = !given.recording;
  showControls(given.controls);
  showKnobs(given.knobs, playing.parameters, chooseParameters);
  setUpMind(given.labels);
  change(isNewMode ? { paused: false, speed: 1, camera: isWatching ? 0 : given.playing_camera, senses: isWatching } : {});
}

function chooseParameters(parameters) {
  location.replace(addressOf({ ...playing, parameters }));
}

function onFrame(about, picture) {
  const { canvas } = screen, { width, height } = picture;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  screen.drawImage(picture, 0, 0);
  setText(byId("status"), "");
  showScores(about);
  showBanner(about, settings.paused);
  byId("finish").disabled = byId("abandon").disabled = about.phase !== "playing";
  if (about.mind) showMind(about.mind);
  canvas.dispatchEvent(new CustomEvent("frame", { detail: about }));
}

function showRun({ checkpoints, curves, playing: steps, follows }) {
  byId("training").hidden = false;
  const slider = byId("checkpoint"), name = (count) => `step ${shortCount(count)}`;
  if (!slider.matches(":active")) {
    slider.max = checkpoints.length - 1;
    slider.value = Math.max(checkpoints.findLastIndex((each) => each <= steps), 0);
  }
  slider.oninput = () => setText(byId("checkpoint-name"), name(checkpoints[slider.value]));
  slider.onchange = () => connection.send({ checkpoint: checkpoints[slider.value] });
  byId("follow").checked = follows;
  byId("follow").onchange = ({ target }) =>
    connection.send({ checkpoint: target.checked ? "newest" : checkpoints[slider.value] });
  setText(byId("checkpoint-name"), name(steps));
  drawCurves(byId("curve"), curves, steps);
}

function change(changes) {
  settings = { ...settings, ...changes };
  setText(byId("pause"), settings.paused ? "Go on" : "Pause");
  byId("speed").value = settings.speed;
  byId("camera").selectedIndex = settings.camera;
  byId("senses-on").checked = settings.senses;
  byId("senses-panel").hidden = byId("eyes").hidden = !settings.senses;
  connection?.send({ settings });
}

const order = (what) => () => connection?.send({ do: what });
const commands = {
  pause: () => change({ paused: !settings.paused }),
  step: () => (change({ paused: true }), order("step")()),
  restart: order("restart"),
  level: order("level"),
  abandon: order("restart"),
  finish: order("finish"),
};
for (const [id, command] of Object.entries(commands)) byId(id).onclick = command;
byId("discard").onclick = (event) => event.detail > 1 || order("discard")(); // a double click would lose two
byId("speed").onchange = ({ target }) => change({ speed: Number(target.value) });
byId("camera").onchange = ({ target }) => change({ camera: target.selectedIndex });
byId("senses-on").onchange = ({ target }) => change({ senses: target.checked });
listenToKeys((keys) => connection?.send({ keys }), {
  KeyP: commands.pause,
  Period: commands.step,
  Backspace: commands.restart,
  Enter: commands.level,
});
