import os

import pytest
import torch
from browsers import CHROMIUM, HOW_TO_GET_CHROMIUM

torch.set_num_threads(1)  # as in a run; test processes would otherwise fight over the cores


def pytest_terminal_summary(terminalreporter):
    if not CHROMIUM:
        terminalreporter.write_line(HOW_TO_GET_CHROMIUM)


@pytest.fixture(scope="session", autouse=True)
def _own_trust(tmp_path_factory):
    """Games that tests name aren't added to the user's list of trusted ones."""
    os.environ["PLAYFIELD_TRUST_DIR"] = str(tmp_path_factory.mktemp("trusted"))


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def lamps(in_tmp_path, monkeypatch):
    """Makes the games of lamps.py known by name."""
    from lamps import register

    register(monkeypatch)
