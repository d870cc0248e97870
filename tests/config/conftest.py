import textwrap
from pathlib import Path

import pytest

from playfield.config.reading import load_config
from playfield.spec.errors import PlayfieldError


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads text or bytes as the file my.yaml."""
    monkeypatch.chdir(tmp_path)

    def load(content, *overrides):
        path = Path("my.yaml")
        path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if isinstance(content, str) else content)
        return load_config(path, overrides)

    return load


@pytest.fixture
def refusal(load):
    """The error that loading gives."""

    def refusal(content, *overrides):
        with pytest.raises(PlayfieldError) as caught:
            load(content, *overrides)
        return str(caught.value)

    return refusal
