import asyncio
import http.client
import json
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
import pytest
from runs import train_tiny
from viewing import served

import playfield
from playfield.cli.main import main

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def url():
    with served(playfield.watch) as address:
        yield address


def get(url, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path, headers=headers)  # which leaves the path as it is
    with connection.getresponse() as response:
        return response.status, response.read(), response.headers


def talk(url, *requests, until, origin=None):
    """The first message from the show that has the key `until`."""

    async def run():
        async with aiohttp.ClientSession() as session:
            tab = await session.ws_connect(url + "show", origin=url.rstrip("/") if origin is None else origin or None)
            for request in requests:
                await tab.send_str(request if isinstance(request, str) else json.dumps(request))
            async for message in tab:
                if isinstance(message.data, str) and until in (data := json.loads(message.data)):
                    return data[until]
            return None

    return asyncio.run(asyncio.wait_for(run(), 120))


def test_it_serves_its_own_files_on_loopback_and_nothing_else(url, tmp_path):
    (tmp_path / "secret.html").write_text("mine", "utf-8")
    assert urlsplit(url).hostname == "127.0.0.1"
    status, page, headers = get(url, "/")
    assert (status, b"<title>Playfield" in page) == (200, True)
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert get(url, "/main.js")[2]["Content-Type"] == "text/javascript"
    assert get(url, "/posters/tower.webp")[0] == 200
    for path in (
        "/secret.html",
        "/../server.py",
        "/%2e%2e/server.py",
        "/posters/../../__init__.py",
        "/results",
        "/page/",
    ):
        assert get(url, path)[0] == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test"},
        {"Host": "localhost:80@example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(url, headers):
    assert [get(url, path, **headers)[0] for path in ("/", "/gallery")] == [403, 403]
    assert get(url, "/gallery", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200  # as through a tunnel


@pytest.mark.parametrize("origin", ["http://example.test", ""])
def test_only_its_own_page_may_open_a_show(url, origin):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        talk(url, until="error", origin=origin)


def test_the_gallery_lists_the_runs_but_a_chosen_model_offers_no_other():
    mine, other = train_tiny(run_id="mine"), train_tiny(run_id="other")
    with served(playfield.watch) as url:
        gallery = json.loads(get(url, "/gallery")[1])
        assert ([run["title"] for run in gallery["runs"]], len(gallery["games"])) == (["other", "mine"], 5)
        assert talk(url, {"choice": {"entry": "run:other"}}, until="staging")["title"] == "other"
    with served(playfield.watch, mine.folder) as url:
        for entry in ("run:other", str(other.folder), "run:../results/other"):
            assert "isn't on offer" in talk(url, {"choice": {"entry": entry}}, until="error")


@pytest.mark.parametrize("request_", ["not json", "[]", {"do": "format"}, {"settings": {"speed": 1e9}}])
def test_a_malformed_request_gets_a_message_and_the_show_goes_on(url, request_):
    assert "doesn't understand" in talk(url, request_, until="error")
    assert talk(url, request_, {"choice": {"entry": "game:chase"}}, until="staging")["env"] == "chase"


def test_a_run_goes_before_a_game_of_its_name_and_two_models_are_told_apart():
    train_tiny(results_dir=".")
    with served(playfield.watch, "racer", results_dir=".") as url:
        assert talk(url, {"choice": {"entry": "chosen"}}, until="run")["checkpoints"] == [0, 2048, 4096]
    with served(playfield.watch, "hummingbird", against="scripted") as url:
        (about,) = pictures(url, most=1)
    assert [score["title"] for score in about["scores"]] == ["hummingbird", "scripted"]


def pictures(url, most, shown=0):
    """What goes with each picture that comes, until there are `most` or they stop."""

    async def run():
        async with aiohttp.ClientSession() as session:
            tab, found = await session.ws_connect(url + "show", origin=url.rstrip("/")), []
            await tab.send_json({"choice": {"entry": "chosen"}})
            with suppress(TimeoutError):
                while len(found) < most:
                    if isinstance(data := (await tab.receive(1 if len(found) >= shown + 2 else 120)).data, bytes):
                        found.append(json.loads(data[4 : 4 + int.from_bytes(data[:4])]))
                        if len(found) <= shown:
                            await tab.send_json({"shown": True})
            return found

    return asyncio.run(run())


def test_a_page_that_shows_nothing_gets_two_pictures_and_no_more():
    with served(playfield.watch, "scripted", env="chase") as url:
        assert len(pictures(url, most=20, shown=3)) == 3 + 2


def test_a_busy_port_gives_way_to_another():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with served(playfield.watch, port=port) as url:
            assert urlsplit(url).port != port
            assert get(url, "/")[0] == 200


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("play racr", "Did you mean 'racer'?"),
        ("play racer --record laps.txt", "must end in .demo"),
        ("play chase --behavior Defendr", "Did you mean 'Defender'?"),
        ("play racer --param obstacels=3", "Did you mean 'obstacles'?"),
        ("play racer --against pretrained:chase", "has no model for Racer"),
        ("play chase --against pretrained:racer", "has no model for Defender"),
        ("watch pretrained:racer --env chase", "has no model for Attacker"),
        ("watch nowhere", "There is no run or model at 'nowhere'"),
        ("watch scripted", "with --env"),
        ("watch racer --against random", "no opposing teams"),
        ("watch --param track=test", "Name a MODEL"),
        ("watch --port 70000", "from 0 to 65535"),
    ],
)
def test_a_bad_command_is_refused_before_anything_is_served(command, message, capsys):
    assert main([*command.split(), "--no-open"]) == 1
    assert message in capsys.readouterr().err
