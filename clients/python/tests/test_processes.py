"""Forks, signals, threads and servers that come and go."""

import multiprocessing
import signal
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.error import ResetNeeded
from support import (
    ENV_ID,
    HEAVY,
    PATIENCE_SECS,
    RIGHT,
    WINDOWS,
    assert_same,
    needs_fork,
    needs_signals,
    output_of,
    press_ctrl_c,
    rollout,
    running,
    serving,
)

import dummy_snake

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_forked_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(PATIENCE_SECS)
    status = child.exitcode
    child.kill()
    child.join()
    assert status == 0


@needs_fork
def test_a_forked_child_makes_its_own_envs_and_the_parents_still_work(make_vec):
    envs = make_vec(**HEAVY, threads=2)
    expected = rollout(envs, steps=3)

    def child():
        with closing(make_vec(**HEAVY, threads=2)) as own:
            assert_same(rollout(own, steps=3), expected)

    in_forked_child(child)
    assert_same(rollout(envs, steps=3), expected)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@pytest.mark.parametrize("threads", [1, 2])
def test_the_heavy_batch_of_these_tests_is_split_among_threads(make_vec, threads):
    def child():
        with closing(make_vec(**HEAVY, threads=threads)) as envs:
            rollout(envs, steps=1)
            assert (len(list(Path("/proc/self/task").iterdir())) > 1) == (threads > 1)

    in_forked_child(child)


@needs_fork
def test_a_forked_child_can_neither_use_nor_close_its_parents_remote_env(server, closed_later):
    envs = closed_later(gym.make_vec(ENV_ID, 1, address=server.address))
    envs.reset()

    def child():
        with pytest.raises(RuntimeError, match="forked"):
            envs.step([0])
        envs.close()

    in_forked_child(child)
    assert envs.step([0])[4]["time"].tolist() == [1]


def test_async_vector_env_works_after_the_parent_has_used_an_env(make_vec):
    expected = rollout(make_vec(2))
    assert_same(rollout(make_vec(2, vectorization_mode="async")), expected)


@pytest.fixture
def gil_moves_only_when_released():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


def once_the_gil_is_released(work):
    """A thread that is ready to work, and lacks only the GIL."""
    gate = threading.Event()
    thread = threading.Thread(target=lambda: gate.wait() and work())
    thread.start()
    gate.set()
    return thread


def releases_the_gil(call):
    ran = []
    thread = once_the_gil_is_released(lambda: ran.append(True))
    for _ in range(2000):
        call()
        if released := bool(ran):
            break
    thread.join()
    return released


@pytest.mark.usefixtures("gil_moves_only_when_released")
def test_other_threads_run_during_a_call(make, make_vec, address):
    env, envs = make(size=1024, apples=0), make_vec(2, size=1024, apples=0)
    env.reset()
    envs.reset()
    # From here, right turns go round in a circle.
    env.step(0)
    envs.step([0, 0])
    turns = "".join(f" {second} D" for second in range(1, 10_001))
    assert not releases_the_gil(lambda: sum(range(1000)))
    assert releases_the_gil(lambda: env.step(RIGHT))
    assert releases_the_gil(lambda: envs.step([RIGHT, RIGHT]))
    assert releases_the_gil(env.reset)
    assert releases_the_gil(envs.reset)
    assert releases_the_gil(lambda: dummy_snake.score(f"2 0 10000{turns}", address=address))


@pytest.mark.usefixtures("gil_moves_only_when_released")
@pytest.mark.parametrize(
    "call", [lambda envs: envs.step([0, 0]), lambda envs: envs.reset()], ids=["step", "reset"]
)
@needs_signals
def test_ctrl_c_interrupts_a_blocked_call_and_its_reply_is_never_read(own_server, call):
    with closing(gym.make_vec(ENV_ID, 2, address=own_server.address)) as envs:
        expected = rollout(envs)
        with own_server.frozen():
            thread = once_the_gil_is_released(press_ctrl_c)
            with pytest.raises(KeyboardInterrupt):
                call(envs)
            thread.join()
        with pytest.raises(ResetNeeded, match="interrupted"):
            envs.step([0, 0])
        assert_same(rollout(envs), expected)


@pytest.mark.usefixtures("gil_moves_only_when_released")
def test_solve_releases_the_gil_and_obeys_ctrl_c():
    thread = once_the_gil_is_released(press_ctrl_c)
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        dummy_snake.solve(size=100, apples=500, level=0, time_limit=PATIENCE_SECS)
    thread.join()
    # Python would also raise it after a search that ran to its limit.
    assert time.monotonic() - started < PATIENCE_SECS


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
@needs_signals
def test_a_signal_ends_the_server_with_an_idle_stream_open(own_server, ending):
    with closing(gym.make_vec(ENV_ID, 1, address=own_server.address, recovery_secs=1)) as envs:
        envs.reset()
        own_server.process.send_signal(ending)
        assert own_server.process.wait(PATIENCE_SECS) == 0
        with pytest.raises(ConnectionError):
            envs.step([0])


def test_a_killed_client_gives_its_capacity_back():
    with serving("--memory-max-mib", "16", "--lease-secs", "1") as server:
        # One such pool fits, and two do not.
        settings = {"id": ENV_ID, "num_envs": 9, "size": 1000, "address": server.address}
        holder = f"import gymnasium, time; e = gymnasium.make_vec(**{settings})"
        with running(sys.executable, "-uc", f"{holder}; print('made'); time.sleep(600)") as client:
            assert client.stdout.readline() == "made\n"
            with pytest.raises(MemoryError, match="--memory-max-mib"):
                gym.make_vec(**settings)
        for _ in range(PATIENCE_SECS * 10):
            with suppress(MemoryError):
                gym.make_vec(**settings).close()
                break
            time.sleep(0.1)
        # Closing gave it back too.
        gym.make_vec(**settings).close()


@pytest.mark.skipif(WINDOWS, reason="Windows refuses Unix sockets")
def test_a_unix_socket_serves_the_same_episodes_until_its_server_is_gone():
    # pytest's own folders can be too long for a socket's path.
    with tempfile.TemporaryDirectory() as folder:
        with (
            serving(listen=f"unix:{folder}/snake.sock") as server,
            closing(gym.make_vec(ENV_ID, 3, address=server.address)) as envs,
        ):
            assert_same(rollout(envs), rollout(gym.make_vec(ENV_ID, 3)))
        with pytest.raises(ConnectionError, match=r"cannot connect to .*snake\.sock"):
            gym.make_vec(ENV_ID, 3, address=server.address, recovery_secs=0.1)


@pytest.mark.usefixtures("gil_moves_only_when_released")
def test_agent_actions_obeys_ctrl_c_and_then_gives_the_same_answer():
    # Several minutes of planning, were it not interrupted.
    envs = gym.make_vec(ENV_ID, 200_000, size=50, observation="features")
    envs.reset(seed=0)
    expected = gym.make_vec(ENV_ID, 3, size=50)
    expected.reset(seed=0)
    thread = once_the_gil_is_released(press_ctrl_c)
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        envs.agent_actions("expert")
    thread.join()
    assert time.monotonic() - started < PATIENCE_SECS
    assert_same(envs.agent_actions("expert", range(3)), expected.agent_actions("expert"))


@needs_fork
def test_a_child_forked_between_send_and_recv_gets_an_error_and_the_parent_its_step(make_vec):
    envs = make_vec(**HEAVY)
    envs.reset(seed=0)
    envs.send([0] * envs.num_envs)

    def child():
        with pytest.raises(RuntimeError, match="forked"):
            envs.recv()
        envs.close()

    in_forked_child(child)
    assert set(envs.recv()[4]["time"]) == {1}


def test_a_thread_can_send_after_the_main_thread_has_returned():
    program = f"""
import threading, gymnasium, dummy_snake
envs = gymnasium.make_vec("DummySnake-v0", **{HEAVY})
def late():
    threading.main_thread().join()
    envs.reset(), envs.send([0] * envs.num_envs)
    print(envs.recv()[4]["time"].max())
threading.Thread(target=late).start()
"""
    assert output_of(sys.executable, "-c", program) == "1\n"
