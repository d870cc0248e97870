import pytest
import torch

torch.set_num_threads(1)  # as in a run; test processes would otherwise fight over the cores


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def lamps(in_tmp_path, monkeypatch):
    """Makes the games of lamps.py known by name."""
    from lamps import register

    register(monkeypatch)
