// The keyboard, and the keys drawn under the picture, which a finger can hold too.

import { byId, element } from "./dom.js";

const NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const held = new Set(), caps = new Map();
let onChange = () => {}, shortcuts = {}, usedMouse = false;

// Keys go by their place, so this keyboard may print other letters on them.
const layout = await navigator.keyboard?.getLayoutMap().catch(() => null);
const nameOf = (code) => NAMES[code] ?? layout?.get(code)?.toUpperCase() ?? code.replace(/^(Key|Digit)/, "");

export function listenToKeys(changed, commands) {
  [onChange, shortcuts] = [changed, commands];
}

export function showControls(controls) {
  caps.clear();
  held.clear();
  byId("controls").replaceChildren(
    ...controls.map(({ name, less, more }) => {
      const sets = more.map((code, index) => [less[index], code].filter(Boolean).map(cap));
      const keys = sets.flatMap((set, index) => (index ? [element("span", {}, "or"), ...set] : set));
      return element("div", { className: "control" }, ...keys, element("span", {}, name));
    }),
  );
}

function cap(code) {
  const key = element("kbd", {}, nameOf(code));
  key.onpointerdown = (event) => {
    key.setPointerCapture(event.pointerId);
    hold(code, true);
  };
  key.onlostpointercapture = () => hold(code, false);
  key.oncontextmenu = () => false;
  caps.set(code, key);
  return key;
}

function hold(code, isDown) {
  if (!caps.has(code) || held.has(code) === isDown) return;
  held[isDown ? "add" : "delete"](code);
  caps.get(code).classList.toggle("held", isDown);
  onChange([...held]);
}

addEventListener("keydown", (event) => {
  if (usedMouse && caps.has(event.code) && event.target.matches("select")) event.target.blur();
  usedMouse = false;
  const isTyping = document.activeElement.matches("input[type=number], input[type=range], select");
  const isClicking = event.code === "Enter" && event.target.matches("a, button, summary");
  if (byId("show").hidden || isTyping || isClicking || event.ctrlKey || event.metaKey || event.altKey) return;
  if (caps.has(event.code)) hold(event.code, true);
  else if (!(event.code in shortcuts)) return;
  else if (!event.repeat || event.code === "Period") shortcuts[event.code]();
  event.preventDefault();
});
addEventListener("keyup", (event) => hold(event.code, false));
addEventListener("blur", () => [...held].forEach((code) => hold(code, false)));

// What the mouse has used gives the keys back to the game.
addEventListener("click", (event) => event.detail && event.target.closest("a, button, summary, [type=checkbox]")?.blur());
addEventListener("pointerdown", () => (usedMouse = true));
addEventListener("change", (event) => usedMouse && event.target.blur());
