"""Runs that end early."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from runs import assert_sums_up, read_rows, wait_until, wanderer
from support import (
    COMMAND,
    PATIENCE_SECS,
    WINDOWS,
    needs_fork,
    needs_signals,
    output_of,
    running,
    serving,
)

import dummy_snake

ENDLESS = COMMAND, "run", "--agent", "greedy", "--episodes", str(10**9), "--format", "json"
ONE_LONG = COMMAND, "run", "--agent", "cycle", "--size", "1024", "--respawn", "--format", "json"
SCRIPT = """
import dataclasses, json, sys
import dummy_snake
agent = lambda observations, info: info["action_mask"].argmax(axis=1)
try:
    dummy_snake.run(**{"agent": agent, "episodes": 10**9, **json.loads(sys.argv[1])})
except KeyboardInterrupt as interrupt:
    print(json.dumps(dataclasses.asdict(interrupt.summary)))
"""


def interrupted(command, is_ready, number=signal.SIGINT):
    """The exit status and the summary."""
    with running(*command) as process:
        wait_until(is_ready)
        process.send_signal(number)
        output, _ = process.communicate(timeout=PATIENCE_SECS)
        return process.returncode, json.loads(output)


def has_rows(path):
    return lambda: path.exists() and path.stat().st_size > 1000


@pytest.mark.parametrize(
    ("name", "number"), [("rows.csv", signal.SIGINT), ("rows.jsonl", signal.SIGTERM)]
)
@needs_signals
def test_an_interrupted_command_sums_up_the_rows_of_its_file(tmp_path, address, name, number):
    path, where = tmp_path / name, ["--server", address] if address else []
    status, summary = interrupted([*ENDLESS, *where, "--out", path], has_rows(path), number)
    assert status == 1
    assert summary["episodes"] > 0
    assert_sums_up(summary, read_rows(path))


@needs_signals
def test_ctrl_c_in_the_commands_first_episode_leaves_a_file_without_rows(tmp_path, address):
    path, where = tmp_path / "rows.csv", ["--server", address] if address else []
    status, summary = interrupted([*ONE_LONG, *where, "--out", path], path.exists)
    assert (status, summary["episodes"], summary["mean_steps"], read_rows(path)) == (1, 0, None, [])


@pytest.mark.parametrize(
    ("name", "options"), [("rows.parquet", {"agent": "greedy"}), ("rows.jsonl", {})]
)
@needs_signals
def test_ctrl_c_in_python_carries_the_summary_of_the_file(tmp_path, address, name, options):
    path = tmp_path / name
    options = json.dumps({**options, "out": str(path), "address": address})
    status, summary = interrupted([sys.executable, "-c", SCRIPT, options], path.exists)
    assert status == 0
    assert_sums_up(summary, read_rows(path))


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
@pytest.mark.parametrize(("calls", "episodes"), [(0, 0), (9, 16)])
def test_an_interrupted_policy_keeps_its_finished_rounds(tmp_path, name, calls, episodes):
    allowed = iter(range(calls))

    def policy(observations, info):
        if next(allowed, None) is None:
            signal.raise_signal(signal.SIGINT)
        return wanderer(observations, info)

    with pytest.raises(KeyboardInterrupt) as caught:
        dummy_snake.run(policy, out=tmp_path / name, num_envs=2, max_episode_steps=1)
    assert caught.value.summary.episodes == episodes
    assert_sums_up(vars(caught.value.summary), read_rows(tmp_path / name))


def test_a_killed_client_frees_its_slot(tmp_path):
    def has_room():
        with suppress(MemoryError):
            return dummy_snake.run("random", 1, address=server.address)

    path = tmp_path / "rows.csv"
    with serving("--runs-max", "1") as server:
        with running(*ONE_LONG, "--server", server.address, "--out", path):
            wait_until(path.exists)
            assert not has_room()
        wait_until(has_room)


def test_a_lost_server_leaves_the_rows_so_far_and_their_summary(tmp_path, own_server):
    path = tmp_path / "rows.csv"
    server = "--server", own_server.address, "--recovery-secs", "1"
    with running(*ENDLESS, *server, "--out", path) as process:
        wait_until(has_rows(path))
        own_server.process.kill()
        output, _ = process.communicate(timeout=PATIENCE_SECS)
    assert process.returncode == 1
    assert_sums_up(json.loads(output), read_rows(path))


@needs_fork
def test_python_exits_cleanly_right_after_writing_parquet(tmp_path):
    # The fault is a race, so it gets many tries, which share one import.
    program = """
import os, sys, dummy_snake, pyarrow.csv, pyarrow.parquet
for _ in range(12):
    if os.fork() == 0:
        dummy_snake.run("random", 20, out=sys.argv[1], overwrite=True)
        sys.exit()
    assert os.wait()[1] == 0
"""
    path = tmp_path / "rows.parquet"
    subprocess.run([sys.executable, "-c", program, path], check=True, timeout=PATIENCE_SECS)
    assert len(read_rows(path)) == 20


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl", "rows.parquet"])
@pytest.mark.skipif(WINDOWS, reason="limits a file's size with setrlimit")
def test_a_full_disk_leaves_whole_rows_and_their_summary(tmp_path, name):
    program = """
import dataclasses, errno, json, resource, sys, dummy_snake
resource.setrlimit(resource.RLIMIT_FSIZE, (300_001, 300_001))
try:
    dummy_snake.run("random", 10**7, out=sys.argv[1])
except OSError as error:
    assert error.errno == errno.EFBIG
    print(json.dumps(dataclasses.asdict(error.summary)))
"""
    summary = json.loads(output_of(sys.executable, "-c", program, tmp_path / name))
    assert summary["episodes"] > 0
    assert_sums_up(summary, read_rows(tmp_path / name))


@needs_signals
def test_sigterm_ends_python_only_once_its_parquet_file_is_whole(tmp_path):
    path = tmp_path / "rows.parquet"
    with running(sys.executable, "-c", SCRIPT, json.dumps({"out": str(path)})) as process:
        wait_until(path.exists)
        process.terminate()
        assert process.wait(PATIENCE_SECS) == -signal.SIGTERM
    assert len(read_rows(path)) > 0


@needs_signals
def test_sigterm_while_a_gif_is_written_leaves_no_draft(tmp_path):
    flags = "--agent cycle --size 12 --respawn --seed 0 --every 10 --force --out"
    for _ in range(5):
        with running(COMMAND, "replay", *flags.split(), tmp_path / "game.gif") as process:
            # No pause, since the draft lives for about a millisecond.
            while process.poll() is None and not any(n[0] == "." for n in os.listdir(tmp_path)):
                pass
            process.terminate()
            process.wait(PATIENCE_SECS)
        assert os.listdir(tmp_path) in ([], ["game.gif"])


def test_ctrl_c_in_a_finaliser_still_stops_a_run():
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    garbage = [Garbage()]

    def policy(observations, _info):
        garbage.clear()
        return [0] * len(observations)

    with pytest.raises(KeyboardInterrupt) as caught:
        dummy_snake.run(policy, episodes=100, num_envs=2, seed=0)
    assert caught.value.summary.episodes < 100
