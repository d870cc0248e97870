// The games and the runs to choose from.

import { addressOf } from "./address.js";
import { byId, capitalised, element } from "./dom.js";

export function showGallery({ games, runs, opening, lists_runs }) {
  byId("games").replaceChildren(...games.map(card));
  const rows = runs.map(({ id, title, summary }) => {
    const href = addressOf(id === opening?.entry ? opening : { entry: id });
    return element("a", { href }, element("b", {}, title), element("span", {}, summary));
  });
  byId("runs").replaceChildren(...(rows.length ? rows : ["None yet. Start one with: playfield train racer"]));
  byId("runs-section").firstElementChild.textContent = lists_runs ? "Your runs" : "From your command";
  byId("gallery").hidden = false;
}

function card({ id, title, summary, is_solo, has_poster }) {
  const link = (mode, className, ...content) => element("a", { href: addressOf({ entry: id, mode }), className }, ...content);
  const links = [
    link("watch", "button primary", "Watch"),
    ...(is_solo ? [link("play", "button", "Play")] : []),
    link("versus", "button", "Play against it"),
  ];
  return element(
    "article",
    { className: "card" },
    ...(has_poster ? [link("watch", "", element("img", { src: `posters/${title}.webp`, alt: `Watch ${title}` }))] : []),
    element("h3", {}, capitalised(title)),
    element("p", {}, summary),
    element("div", { className: "buttons" }, ...links),
  );
}
