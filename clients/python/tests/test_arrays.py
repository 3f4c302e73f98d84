"""Arrays that the caller has let go of are used again, and that never shows."""

import copy
import weakref

import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from support import assert_same, rollout

ACTIONS = np.random.default_rng(0).integers(3, size=(20, 4))


def arrays_of(value):
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield value
    elif isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_of(item)


def scribble(array):
    array.view(np.uint8)[...] = 0xFF


def freeze(array):
    array.flags.writeable = False


def flatten(array):
    array.resize((1, array.size), refcheck=False)


def retype(array):
    array.__setstate__(np.zeros(array.shape, np.float16).__reduce__()[2])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("spoil", [scribble, freeze, flatten, retype])
def test_what_the_caller_did_to_earlier_arrays_does_not_reach_later_ones(make_vec, mode, spoil):
    expected = rollout(make_vec(4, autoreset_mode=mode))[1:]
    envs = make_vec(4, autoreset_mode=mode)
    envs.reset(seed=0)
    for actions, wanted in zip(ACTIONS, expected, strict=True):
        step = envs.step(actions)
        assert_same(step, wanted)
        for array in arrays_of(step):
            assert array.flags.writeable
            spoil(array)


@pytest.mark.parametrize("hold", [lambda array: array[::-1], memoryview, weakref.ref])
def test_an_array_that_can_still_be_reached_stays_as_it_was(make_vec, hold):
    envs = make_vec(4)
    observations, _ = envs.reset(seed=0)
    held = hold(observations)
    read = held if callable(held) else lambda: np.asarray(held)
    before = copy.deepcopy(read())
    del observations
    for actions in ACTIONS:
        envs.step(actions)
        assert read() is None or np.array_equal(read(), before)


def test_a_loop_that_keeps_nothing_gets_the_same_two_buffers(make_vec):
    envs = make_vec(4)
    envs.reset(seed=0)
    ballast, addresses = [], set()
    for actions in ACTIONS:
        observations, *_ = envs.step(actions)
        addresses.add(observations.ctypes.data)
        # It would take the place of a buffer that had been freed.
        ballast.append(np.empty_like(observations))
    assert len(addresses) == 2
