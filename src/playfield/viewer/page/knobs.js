// The form of a game's parameters.

import { byId, element } from "./dom.js";

export function showKnobs(knobs, changes, onChange) {
  byId("knobs-panel").hidden = !knobs.length;
  byId("defaults").disabled = !Object.keys(changes).length;
  byId("defaults").onclick = () => onChange({});
  byId("knobs").onsubmit = () => false;
  byId("knobs").replaceChildren(
    ...knobs.map((knob) => {
      const input = inputFor(knob, (value) => onChange({ ...changes, [knob.name]: value }));
      const className = Object.hasOwn(changes, knob.name) ? "changed" : "";
      return element("label", { title: knob.help, className }, knob.name, Object.assign(input, { name: knob.name }));
    }),
  );
}

function inputFor({ kind, value, choices }, set) {
  if (kind === "switch") {
    return element("input", { type: "checkbox", checked: value, onchange: ({ target }) => set(target.checked) });
  }
  if (kind === "choice") {
    const offered = choices.includes(value) ? choices : [value, ...choices];
    const options = offered.map((each) => element("option", { selected: each === value }, String(each)));
    return element("select", { onchange: ({ target }) => set(offered[target.selectedIndex]) }, ...options);
  }
  const onchange = ({ target }) => (target.value === "" ? (target.value = value) : set(target.valueAsNumber));
  return element("input", { type: "number", step: kind === "whole" ? 1 : "any", value, onchange });
}
