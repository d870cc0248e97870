"""The page in headless Chromium, with real keys."""

import math
import re
import signal
import sys
import time

import pytest
from browsers import CHROMIUM, HOW_TO_GET_CHROMIUM, chromium
from playwright.sync_api import expect
from runs import start_playfield, train_tiny
from viewing import served

import playfield
from playfield.cli.main import main
from playfield.formats.models import load_model, save_model
from playfield.kit.geometry import wrapped
from playfield.viewer.show import Show

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason=HOW_TO_GET_CHROMIUM),
    pytest.mark.usefixtures("in_tmp_path"),
]
PATIENCE = 240_000  # milliseconds, for a game that has to compile
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """It must raise no error, and ask no other host for anything."""
    context, problems = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda message: message.type == "error" and problems.append(message.text))
    context.on("request", lambda each: each.url.startswith(("http://127.0.0.1:", "data:")) or problems.append(each.url))
    yield context.new_page()
    context.close()
    assert not problems


@pytest.fixture
def state(monkeypatch):
    """The state of the newest tab's game."""
    shows = []

    def remember(show, *arguments, real=Show.__init__):
        real(show, *arguments)
        shows.append(show)

    monkeypatch.setattr(Show, "__init__", remember)
    return lambda: shows[-1].staging.table.batch.buffers.states[:1].copy()[0]


def visit(page, url=None):
    page.goto(url) if url else page.reload()
    expect(page.locator("#progress")).to_contain_text(" s", timeout=PATIENCE)


def picture(page):
    return page.evaluate("document.getElementById('picture').toDataURL()")


def hold_until(page, key, has_happened):
    page.keyboard.down(key)
    deadline = time.monotonic() + 20
    while not has_happened():
        assert time.monotonic() < deadline, f"{key} didn't have its effect"
        page.wait_for_timeout(5)
    page.keyboard.up(key)


def bird(state, name):
    return state["birds"][0][name]


# For each key, a figure of the state now and at the start that it must make positive.
EFFECTS = {
    "racer": {
        "ArrowUp": lambda now, start: (
            (now["x"] - start["x"]) * start["heading_x"] + (now["z"] - start["z"]) * start["heading_z"] - 0.5
        ),
        "ArrowRight": lambda now, start: wrapped(now["angle"] - start["angle"]) - 0.02,
    },
    "car-racing": {
        "w": lambda now, start: math.hypot(*now["velocity"]) - 15,
        "a": lambda now, start: now["angle"] - start["angle"] - 0.2,
    },
    "chase": {
        "ArrowLeft": lambda now, start: start["pieces"][0]["x"] - now["pieces"][0]["x"] - 0.5,
        "ArrowUp": lambda now, start: now["pieces"][0]["z"] - start["pieces"][0]["z"] - 0.5,
    },
    "hummingbird": {
        "s": lambda now, start: -bird(now, "velocity") @ bird(start, "forward") - 0.3,
        "ArrowRight": lambda now, start: wrapped(bird(now, "yaw") - bird(start, "yaw")) - 0.3,
    },
    "tower": {
        "ArrowUp": lambda now, start: (
            (now["x"] - start["x"]) * math.sin(start["yaw"]) + (now["z"] - start["z"]) * math.cos(start["yaw"]) - 1
        ),
        "Space": lambda now, start: now["y"] - 1,
    },
}


@pytest.mark.parametrize("game", EFFECTS)
def test_keys_have_their_effect(game, page, state):
    with served(playfield.play, game) as url:
        visit(page, url)
        expect(page.locator("#banner")).to_contain_text("Ready")
        assert page.locator("#controls kbd").count() >= 7
        page.select_option("#speed", "0.25")  # so that a busy machine doesn't overshoot
        page.locator("#speed").blur()
        start, before = state(), picture(page)
        for key, effect in EFFECTS[game].items():
            assert effect(state(), start) < 0
            hold_until(page, key, lambda effect=effect: effect(state(), start) > 0)
        assert picture(page) != before


def test_a_match_is_played_to_its_winner_and_another_begins(page):
    with served(playfield.play, "hummingbird", against="pretrained:hummingbird", parameters={"match_nectar": 1}) as url:
        visit(page, url)
        page.keyboard.press("s")
        expect(page.locator("#banner")).to_contain_text("You lose", timeout=90_000)
        expect(page.locator("#banner")).to_contain_text(re.compile("Agent: .* nectar 1, won 1"))
        page.keyboard.press("Enter")
        expect(page.locator("#banner")).to_contain_text("Ready")


@pytest.mark.skipif(sys.platform == "win32", reason="a child can't be sent Ctrl+C")
def test_a_recording_survives_a_reload_a_closed_tab_and_ctrl_c_and_is_cloned(page, capsys):
    def play_an_episode(key, saved):
        page.keyboard.down(key)
        expect(page.locator("#saved")).to_contain_text(f"{saved} episode")
        page.keyboard.up(key)

    command = "play racer --record mine.demo --param timeout=0.6 --port 0 --no-open"
    with start_playfield(*command.split()) as process:
        try:
            visit(page, re.search(r"http://\S+", process.stderr.readline())[0])
            play_an_episode("ArrowDown", saved=1)
            page.keyboard.press("Enter")
            expect(page.locator("#banner")).to_contain_text("Ready")
            play_an_episode("ArrowLeft", saved=2)
            page.get_by_text("Discard the last saved").click()
            expect(page.locator("#saved")).to_contain_text("1 episode")
            visit(page)
            play_an_episode("ArrowDown", saved=2)
            page.close()
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(30), "Traceback" in process.stderr.read()) == (0, False)
    assert playfield.demo_info("mine.demo").finished == 2
    assert playfield.clone(["mine.demo"], seed=1).held_out.accuracy == [1, 1]
    assert main(["eval", "results/clone", "--env", "racer", "--episodes", "1"]) == 0


def test_the_gallery_leads_to_a_game_whose_buttons_work(page, state):
    with served(playfield.watch) as url:
        page.goto(url)
        expect(page.locator(".card")).to_have_count(5)
        page.wait_for_load_state("networkidle")
        assert page.evaluate("[...document.querySelectorAll('.card img')].every((each) => each.naturalWidth)")
        page.get_by_alt_text("Watch racer").click()
        expect(page.locator(".choice.chosen")).to_have_count(2, timeout=PATIENCE)
        page.click("#pause")
        page.click("#restart")
        expect(page.locator("#progress")).to_contain_text(" 0.0 s")
        for _ in range(5):
            page.click("#step")
        expect(page.locator("#progress")).to_contain_text(" 0.1 s")
        assert state()["steps"] == 5

        page.click("summary")
        page.fill("[name=obstacles]", "-2")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("obstacles must be at least 0")
        expect(page.locator("[name=obstacles]")).to_have_value("0")
        page.fill("[name=obstacles]", "4")
        page.keyboard.press("Enter")
        expect(page.locator("label.changed")).to_have_count(1)
        visit(page)
        assert state()["obstacles"][3].any()

        second = page.context.new_page()
        visit(second, page.url.replace("watch", "play"))
        expect(second.locator("#banner")).to_contain_text("Ready")
        page.bring_to_front()
        expect(page.locator("#progress")).not_to_have_text(page.inner_text("#progress"))
        page.set_viewport_size({"width": 360, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#status")).to_contain_text("Playfield has stopped")


def test_a_training_run_is_followed_and_its_slider_goes_back(page):
    run = train_tiny()
    with served(playfield.watch, run.folder) as url:
        visit(page, url)
        expect(page.locator("#checkpoint-name")).to_have_text("step 4.1K")
        playfield.train("racer", resume=True, max_steps=8192)
        expect(page.locator("#checkpoint-name")).to_have_text("step 8.19K")
        page.locator("#checkpoint").press("Home")
        expect(page.locator("#checkpoint-name")).to_have_text("step 0")
        expect(page.locator("#follow")).not_to_be_checked()


@pytest.mark.skipif(sys.platform == "win32", reason="no folder can have this name")
def test_names_stay_text(page):
    name = "<img src=x onerror=alert(1)>"
    folder = train_tiny().folder
    folder = folder.rename(folder.with_name(name))
    status = folder / "run_logs" / "training_status.json"
    status.write_text(status.read_text("utf-8").replace('"Racer":', '"<u>Racer":'), "utf-8")
    behavior = (folder / "Racer").rename(folder / "_u_Racer")
    for path in list(behavior.glob("Racer-*")):
        model = load_model(path)
        save_model(path.with_name(f"_u_{path.name}"), model._replace(origin=model.origin._replace(behavior="<u>Racer")))
    with served(playfield.watch) as url:
        page.goto(url)
        expect(page.locator("#runs a")).to_contain_text(f"{name}<u>Racer: 4,096 steps")
        page.click("#runs a")
        expect(page.locator("#title")).to_have_text(name, timeout=PATIENCE)
        assert page.locator("img[src=x], u").count() == 0
