// Show the gallery or a game, as the address says.

import { addressOf, choiceIn } from "./address.js";
import { byId } from "./dom.js";
import { showGallery } from "./gallery.js";
import { closeShow, openShow, stopWith } from "./show.js";

async function route() {
  const address = location.hash, choice = choiceIn(address);
  if (choice) return openShow(choice);
  closeShow();
  const gallery = await fetch("gallery").then((response) => response.json(), () => null);
  if (address !== location.hash) return;
  if (!gallery) return stopWith("Playfield has stopped. Start it again, and reload this page.");
  if (gallery.opening && !address) return location.replace(addressOf(gallery.opening));
  byId("show").hidden = true;
  showGallery(gallery);
}

addEventListener("hashchange", route);
route();
