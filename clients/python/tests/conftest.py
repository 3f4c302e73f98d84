import signal
from contextlib import ExitStack, closing

import gymnasium as gym
import pytest

pytest.register_assert_rewrite("runs", "support")

from support import ENV_ID, serving  # noqa: E402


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


@pytest.fixture
def ctrl_c_raises():
    """Python ignores Ctrl-C if a shell started it in the background."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)
