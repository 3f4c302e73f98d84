import signal
import socket
import sys
from contextlib import ExitStack, closing

import gymnasium as gym
import pytest

pytest.register_assert_rewrite("runs", "support")

from support import ENV_ID, PATIENCE_SECS, Restartable, serving  # noqa: E402

FILE_MAX_BYTES = 1 << 30


@pytest.fixture(scope="session", autouse=True)
def same_however_started():
    """Ctrl-C works here and in children, which a shell's `&` turns off, and files have a bound."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform == "win32":
        return
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    if hard == resource.RLIM_INFINITY or hard > FILE_MAX_BYTES:
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_MAX_BYTES, hard))


@pytest.fixture(scope="session")
def server():
    with serving() as server:
        yield server


@pytest.fixture
def own_server():
    """A server that the test may stop or kill."""
    with serving() as server:
        yield server


@pytest.fixture
def mortal():
    """A server on a port that nothing else can take while it is down."""
    with socket.socket() as placeholder:
        placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        placeholder.bind(("127.0.0.1", 0))
        server = Restartable(f"127.0.0.1:{placeholder.getsockname()[1]}")
        with server.running:
            server.start()
            yield server


@pytest.fixture(params=["in-process", "remote"])
def address(request):
    return request.getfixturevalue("server").address if request.param == "remote" else None


@pytest.fixture
def closed_later():
    with ExitStack() as stack:
        yield lambda env: stack.enter_context(closing(env))


@pytest.fixture
def make(address, closed_later):
    """Makes a single env without wrappers, whose own checks would hide ours."""
    return lambda **settings: closed_later(gym.make(ENV_ID, address=address, **settings).unwrapped)


@pytest.fixture
def make_vec(address, closed_later):
    return lambda num_envs, **settings: closed_later(
        gym.make_vec(ENV_ID, num_envs, address=address, **settings)
    )


@pytest.fixture(scope="module")
def cluster_client():
    from distributed import Client, LocalCluster

    workers = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **workers) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    """A real Dask cluster, whose workers are processes."""
    from runs import wait_until

    cluster_client.wait_for_workers(2, PATIENCE_SECS)
    yield cluster_client
    scheduler = cluster_client.cluster.scheduler
    wait_until(lambda: not scheduler.tasks)
