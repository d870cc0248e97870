"""Time the viewer in headless Chromium, which shares the cores with it. Use an idle machine.

Each game is watched, and then played against its agent, for some seconds. A key's delay runs from the browser's key
event to the animation frame after the first picture that the key has changed.
"""

import argparse
import random
import statistics
import sys
from pathlib import Path
from typing import Any

from reporting import print_table

import playfield
from playfield.games import GAMES
from playfield.viewer.programme import default_model

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsers import chromium
from viewing import served

# Long enough that a person who only taps a key isn't out at once.
PARAMETERS = {"racer": {"timeout": 600}, "chase": {"defender_speed": 1}, "hummingbird": {"countdown": 0}}
LISTEN = """() => {
  window.seen = { times: [], played: 0, delays: [] };
  let pressedAt = null, last = null;
  addEventListener("keydown", (event) => (pressedAt = event.timeStamp));
  document.getElementById("picture").addEventListener("frame", ({ detail }) => {
    seen.times.push(performance.now());
    const goesOn = detail.phase === "playing" && last?.phase === "playing";
    if (goesOn) seen.played += detail.scores[0].seconds - last.scores[0].seconds;
    else if (seen.times.length > 1) seen.idle = (seen.idle ?? 0) + seen.times.at(-1) - seen.times.at(-2);
    last = detail;
    if (pressedAt !== null && Object.values(detail.held).some(Boolean)) {
      const from = pressedAt;
      requestAnimationFrame(() => seen.delays.push(performance.now() - from));
      pressedAt = null;
    }
  });
}"""


def measure(page: Any, url: str, seconds: float, plays: bool) -> list[str]:
    page.goto(url)
    page.wait_for_selector("#progress:has-text(' s')", timeout=240_000)
    if plays:
        page.keyboard.press("ArrowLeft")
    page.wait_for_timeout(500)
    page.evaluate(LISTEN)
    for tap in range(round(seconds / 0.5)):
        page.wait_for_timeout(random.uniform(350, 450))
        page.keyboard.press(("ArrowLeft", "ArrowRight")[tap % 2] if plays else "x", delay=100)
    seen = page.evaluate("seen")
    page.goto("about:blank")
    times, delays = seen["times"], seen["delays"]
    slowest = min(sum(start <= each < start + 1000 for each in times) for start in times if start + 1000 < times[-1])
    span = times[-1] - times[0]
    return [
        f"{1000 * (len(times) - 1) / span:.0f}, {slowest}",
        f"{1000 * seen['played'] / (span - seen.get('idle', 0)):.2f}",
        f"{statistics.median(delays):.0f}, {max(delays):.0f}" if plays else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=lambda text: text.split(","), default=list(GAMES))
    parser.add_argument("--seconds", type=float, default=8)
    options, rows = parser.parse_args(), []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for game in options.games:
            with served(playfield.watch, default_model(game)) as url:
                rows.append((game, "watched", *measure(page, url, options.seconds, plays=False)))
            with served(playfield.play, game, against=default_model(game), parameters=PARAMETERS.get(game)) as url:
                rows.append((game, "played", *measure(page, url, options.seconds, plays=True)))
    header = "Game", "", "Pictures a second: mean, worst", "Share of real time", "Key to picture, ms: median, worst"
    print_table(header, rows)


if __name__ == "__main__":
    main()
