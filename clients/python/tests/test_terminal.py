"""The animation of `replay` and the progress bar of `run`, on a real pseudo-terminal."""

import os
import re
import select
import struct
import subprocess
from contextlib import contextmanager

import pytest
from support import COMMAND

fcntl = pytest.importorskip("fcntl", reason="needs a Unix pseudo-terminal")
termios = pytest.importorskip("termios")

RESTORED = "\x1b[?25h\x1b[?1049l"
LINES, COLUMNS = 12, 60


@contextmanager
def replaying(game, *flags):
    """Pipes the game in, and checks that the terminal's modes come back."""
    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    modes = termios.tcgetattr(ours)
    with subprocess.Popen(
        [COMMAND, "replay", *flags],
        stdin=subprocess.PIPE,
        stdout=theirs,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "1"},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
    ) as child:
        try:
            child.stdin.write(game.encode())
            child.stdin.close()
            yield ours
            assert child.wait(60) == 0
            assert termios.tcgetattr(ours) == modes
        finally:
            child.kill()
            os.close(ours)
            os.close(theirs)


def read_until(terminal, pattern):
    text = ""
    while not re.search(pattern, text, re.DOTALL):
        assert select.select([terminal], [], [], 60)[0], text
        text += os.read(terminal, 65536).decode()
    return text


def test_a_large_board_is_cut_to_the_terminal_and_its_end_stays():
    with replaying("500 0 1 300 D", "--fps", "50", "--every", "100") as terminal:
        text = read_until(terminal, re.escape(RESTORED) + r".*head on .*\n")
    last = text.split(RESTORED)[1].splitlines()
    assert len(last) < LINES
    assert max(map(len, last)) == COLUMNS
    assert "XX" in last[-2]
    assert last[-1].startswith("second 800: hit the wall")


def test_ctrl_c_restores_the_terminal():
    with replaying("1000 0 0", "--fps", "1") as terminal:
        read_until(terminal, "second 0")
        os.write(terminal, b"\x03")
        assert "hit the wall" not in read_until(terminal, re.escape(RESTORED) + ".*head on")


def test_progress_shows_on_a_terminal_only():
    command = COMMAND, "run", "--agent", "greedy", "--episodes", "2000"
    options = {"stdout": subprocess.PIPE, "env": {**os.environ, "TERM": "xterm"}, "check": True}
    assert subprocess.run(command, stderr=subprocess.PIPE, **options).stderr == b""
    ours, theirs = os.openpty()
    try:
        assert b"left" not in subprocess.run(command, stderr=theirs, **options).stdout
        read_until(ours, "/2,000 episodes, .* left")
    finally:
        os.close(ours)
        os.close(theirs)
