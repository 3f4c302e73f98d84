"""A real server, and an exact comparison of what envs return."""

import os
import signal
import subprocess
import sys
import sysconfig
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[3]
WINDOWS = sys.platform == "win32"
COMMAND = str(Path(sysconfig.get_path("scripts"), "dummy-snake.exe" if WINDOWS else "dummy-snake"))
# Nothing can listen on port 0.
NO_SERVER = "127.0.0.1:0"
ENV_ID = "dummy_snake:DummySnake-v0"
STRAIGHT, LEFT, RIGHT = range(3)
# Only a failing test waits this long.
PATIENCE_SECS = 60
# So much work a step that the envs are split among threads, unevenly, on client and server alike.
HEAVY = {"num_envs": 301, "size": 64, "apples": 2000}

needs_fork = pytest.mark.skipif(WINDOWS, reason="Windows has no fork")
needs_signals = pytest.mark.skipif(WINDOWS, reason="sends a Unix signal to another process")


def press_ctrl_c():
    """For this process alone, from any of its threads."""
    if WINDOWS:
        signal.raise_signal(signal.SIGINT)
    else:
        os.kill(os.getpid(), signal.SIGINT)


@dataclass
class Server:
    process: subprocess.Popen
    address: str

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(*flags, listen="127.0.0.1:0"):
    with running(COMMAND, "serve", "--listen", listen, *flags) as process:
        line = process.stdout.readline()
        assert line.startswith("listening on ")
        yield Server(process, line.removeprefix("listening on ").strip())


class Restartable:
    def __init__(self, address):
        self.address = address
        self.running = ExitStack()
        self.flags = ()

    def start(self):
        flags = "--drain-secs", "0", *self.flags
        self.server = self.running.enter_context(serving(*flags, listen=self.address))

    def kill(self):
        self.running.close()

    def terminate(self):
        self.server.process.terminate()
        assert self.server.process.wait(PATIENCE_SECS) == 0
        self.running.close()

    def restart(self):
        self.kill()
        self.start()

    def cpu_ticks(self):
        fields = Path(f"/proc/{self.server.process.pid}/stat").read_text().rpartition(")")[2]
        return int(fields.split()[11])


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, timeout=PATIENCE_SECS, **options)


def assert_same(actual, expected, where="result"):
    """Equal in type, dtype, shape and value, at every depth."""
    assert type(actual) is type(expected), where
    if isinstance(expected, np.ndarray):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), where
        if expected.dtype == object:
            assert_same(list(actual), list(expected), where)
        else:
            assert np.array_equal(actual, expected), where
    elif isinstance(expected, dict):
        assert actual.keys() == expected.keys(), where
        for key in expected:
            assert_same(actual[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    else:
        assert actual == expected, where


def rollout(envs, seed=0, steps=20):
    """All that a vector env returns from a seeded reset and seeded actions."""
    shape = (steps, envs.num_envs)
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=shape)
    return [envs.reset(seed=seed), *map(envs.step, actions)]
