"""Runs on a real Dask cluster, whose workers are processes."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster
from runs import assert_sums_up, outcome, read_rows, wait_until, wanderer
from support import PATIENCE_SECS

import dummy_snake

# The scheduler opens its HTTP port even without a dashboard, and takes another if that is in use.
pytestmark = pytest.mark.filterwarnings("ignore:Port 8787")


@pytest.fixture(scope="module")
def cluster_client():
    workers = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    cluster_client.wait_for_workers(2, PATIENCE_SECS)
    yield cluster_client
    scheduler = cluster_client.cluster.scheduler
    wait_until(lambda: not scheduler.tasks)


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
        os.kill(os.getpid(), signal.SIGINT)

    with ThreadPoolExecutor() as threads:
        threads.submit(interrupt)
        with pytest.raises(KeyboardInterrupt) as caught:
            dummy_snake.run("greedy", 10**12, client=client, out=path)
    assert_sums_up(vars(caught.value.summary), read_rows(path))


@pytest.mark.parametrize(("agent", "episodes"), [("greedy", 30_000), (wanderer, 2000)])
def test_a_worker_that_is_killed_midway_changes_nothing(client, tmp_path, agent, episodes):
    path, options = tmp_path / "rows.csv", {"seed": 1, "size": 8, "num_envs": 32}
    pids, workers = client.run(os.getpid), client.cluster.scheduler.workers

    def kill_a_busy_worker():
        busy = [address for address in pids if path.exists() and workers[address].processing]
        if busy:
            os.kill(pids[busy[0]], signal.SIGKILL)
            wait_until(lambda: busy[0] not in workers)
        return busy

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(wait_until, kill_a_busy_worker)
        summary = dummy_snake.run(agent, episodes, client=client, out=path, **options)
        killing.result()
    assert (summary, path.read_bytes()) == outcome(agent, episodes, **options)
