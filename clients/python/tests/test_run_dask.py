"""Runs on a real Dask cluster, whose workers are processes."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from runs import assert_sums_up, outcome, read_rows, wait_until, wanderer
from support import NO_SERVER, RIGHT, STRAIGHT, WINDOWS, press_ctrl_c, serving

import dummy_snake

# The scheduler opens its HTTP port even without a dashboard, and takes another if that is in use.
pytestmark = pytest.mark.filterwarnings("ignore:Port 8787")


@pytest.mark.parametrize("agent", ["random", "greedy", "cycle", "expert", wanderer])
def test_a_cluster_gives_the_same_summary_and_rows(client, agent):
    options = {"seed": 2**64 - 50, "size": 5, "respawn": True, "levels": (4, 70), "num_envs": 8}
    expected = outcome(agent, 150, **options)
    assert outcome(agent, 150, client=client, **options) == expected
    assert dummy_snake.run(agent, 150, client=client, **options) == expected[0]


def test_a_cluster_writes_parquet_from_one_drawn_seed(client):
    summary, rows = outcome("random", 3000, client=client, name="rows.parquet", read=read_rows)
    assert (summary, rows) == outcome("random", 3000, seed=summary.seed, read=read_rows)


def test_a_policy_sees_the_same_batches_on_a_cluster(client):
    def mixing(observations, info):
        return wanderer(observations + observations[::-1], info)

    options = {"seed": 0, "size": 4, "num_envs": 3}
    assert outcome(mixing, 200, client=client, **options) == outcome(mixing, 200, **options)


def test_errors_on_a_worker_reach_the_caller(client):
    with pytest.raises(ZeroDivisionError):
        dummy_snake.run(lambda *_: 1 / 0, client=client)
    with pytest.raises(ValueError, match="threads"):
        dummy_snake.run("random", client=client, threads=0)


def test_ctrl_c_keeps_the_finished_ranges_and_drops_the_rest(client, tmp_path):
    path = tmp_path / "rows.parquet"

    def interrupt():
        wait_until(path.exists)
        press_ctrl_c()

    with ThreadPoolExecutor() as threads:
        threads.submit(interrupt)
        with pytest.raises(KeyboardInterrupt) as caught:
            dummy_snake.run("greedy", 10**9, client=client, out=path)
    assert_sums_up(vars(caught.value.summary), read_rows(path))


@pytest.mark.parametrize(("agent", "episodes"), [("greedy", 30_000), (wanderer, 2000)])
def test_a_worker_that_is_killed_midway_changes_nothing(client, tmp_path, agent, episodes):
    path, options = tmp_path / "rows.csv", {"seed": 1, "size": 8, "num_envs": 32}
    pids, workers = client.run(os.getpid), client.cluster.scheduler.workers

    def kill_a_busy_worker():
        busy = [address for address in pids if path.exists() and workers[address].processing]
        if busy:
            os.kill(pids[busy[0]], signal.SIGTERM if WINDOWS else signal.SIGKILL)
            wait_until(lambda: busy[0] not in workers)
        return busy

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(wait_until, kill_a_busy_worker)
        summary = dummy_snake.run(agent, episodes, client=client, out=path, **options)
        killing.result()
    assert (summary, path.read_bytes()) == outcome(agent, episodes, **options)


@pytest.mark.parametrize(("agent", "flag"), [("greedy", "--runs-max"), (wanderer, "--pools-max")])
def test_workers_wait_their_turn_on_a_full_server(client, agent, flag):
    episodes = 100_000 if agent == "greedy" else 3000
    options = {"episodes": episodes, "seed": 0, "size": 6, "num_envs": 16}
    with serving(flag, "1") as server:
        remote = outcome(agent, client=client, address=server.address, recovery_secs=0, **options)
    assert remote == outcome(agent, **options)


def test_a_wrong_address_fails_without_waiting(client):
    with pytest.raises(ConnectionError, match=r"^cannot connect"):
        dummy_snake.run("random", client=client, address=NO_SERVER)


@pytest.mark.parametrize("agent", ["cycle", "policy"])
def test_ctrl_c_stops_the_tasks_that_are_running(client, agent):
    def slow(observations, info):
        time.sleep(0.1)
        return np.where(info["time"] == 0, STRAIGHT, RIGHT)

    def executing():
        return sum(client.run(lambda dask_worker: len(dask_worker.state.executing)).values())

    def interrupt():
        wait_until(lambda: executing() == 2)
        press_ctrl_c()

    # An episode of either lasts for hours.
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        dummy_snake.run(
            slow if agent == "policy" else agent, client=client, size=1024, respawn=True, num_envs=1
        )
    wait_until(lambda: executing() == 0)
