// Each player's reward, and what is said before and after an episode.

import { byId, element, figure, setText } from "./dom.js";

const nameOf = ({ title, role }) => (role ? `${role} (${title})` : title);
let bannerText = "";

export function showScores({ scores, level, saved }) {
  const list = byId("scores");
  if (list.children.length !== scores.length) {
    list.replaceChildren(...scores.map(() => element("div", { className: "score" }, element("span"), element("b"))));
  }
  scores.forEach((score, index) => {
    const row = list.children[index];
    row.classList.toggle("person", score.is_person);
    setText(row.firstChild, nameOf(score));
    setText(row.lastChild, score.reward.toFixed(2).replace("-0.00", "0.00"));
  });
  setText(byId("progress"), `${level === null ? "" : `level ${level}, `}${scores[0].seconds.toFixed(1)} s`);
  if (saved) {
    const [episodes, steps, name] = saved;
    setText(byId("recording-name"), name);
    const count = `${episodes} episode${episodes === 1 ? "" : "s"} saved, ${steps.toLocaleString("en")} steps`;
    setText(byId("saved"), episodes ? count : "An episode is saved when it ends.");
    byId("discard").disabled = !episodes;
  }
}

export function clearScores() {
  for (const id of ["scores", "progress"]) byId(id).replaceChildren();
  showBanner({ scores: [] }, false);
}

export function showBanner({ phase, scores }, isPaused) {
  const person = scores.find((score) => score.is_person);
  let lines = isPaused && person ? ["Paused", "Press P to go on"] : [];
  if (phase === "ready" && !isPaused) lines = ["Ready", "Press any of the keys below to start"];
  if (phase === "ended") lines = [verdict(scores, person), ...scores.map(result), ...(person ? ["Enter: new level. Backspace: the same again"] : [])];
  if (bannerText === (bannerText = lines.join())) return;
  byId("banner").hidden = !lines.length;
  byId("banner").replaceChildren(...lines.map((line, index) => element(index ? "div" : "b", {}, line)));
}

// In a race, which has no outcome, the greater reward wins. A rival that is still playing may yet pass yours.
function verdict(scores, person) {
  const isRace = scores[0].outcome === null;
  if (isRace && !(person && scores.length === 2)) return "The episode is over";
  const merit = (score) => (isRace ? score.reward : score.outcome), best = Math.max(...scores.map(merit));
  const winners = scores.filter((score) => merit(score) === best);
  if (winners.length === scores.length) return "A draw";
  if (!person) return `${nameOf(winners[0])} wins`;
  if (!winners.includes(person)) return "You lose";
  return scores.every((score) => score.measures) ? "You win" : "You end ahead";
}

function result(score) {
  if (!score.measures) return `${nameOf(score)}: still playing, with a reward of ${figure(score.reward)}`;
  const measures = Object.entries(score.measures).map(([name, value]) => `, ${name} ${figure(value)}`);
  return `${nameOf(score)}: reward ${figure(score.reward)} in ${score.seconds.toFixed(1)} s${measures.join("")}`;
}
