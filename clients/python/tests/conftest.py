import resource
import signal
from contextlib import ExitStack, closing

import gymnasium as gym
import pytest

pytest.register_assert_rewrite("runs", "support")

from support import ENV_ID, serving  # noqa: E402

FILE_MAX_BYTES = 1 << 30


@pytest.fixture(scope="session", autouse=True)
def same_however_started():
    """Ctrl-C works here and in children, which a shell's `&` turns off, and files have a bound."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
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
