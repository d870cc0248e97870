import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is a plain OSError there")
def test_a_command_whose_reader_has_left_ends_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as output:
        command = [sys.executable, "-m", "playfield", "list"]
        result = subprocess.run(command, cwd=tmp_path, stdout=output, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, result.stderr) == (1, b"")
