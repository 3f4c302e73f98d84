"""The adapters cost nothing until they are used."""

import sys

import pytest
from support import output_of

import dummy_snake


def test_importing_the_package_imports_no_trainer():
    modules = output_of(sys.executable, "-c", "import sys, dummy_snake; print(*sys.modules)")
    assert not {"minari", "stable_baselines3", "torch"} & set(modules.split())


@pytest.mark.parametrize(
    ("extra", "missing"), [("sb3", "stable_baselines3"), ("minari", "minari"), ("minari", "h5py")]
)
def test_a_missing_library_is_reported_with_its_extra(extra, missing):
    script = f"""
import sys
sys.modules[{missing!r}] = None
import dummy_snake
try:
    dummy_snake.{extra}
except ImportError as error:
    print(error)
"""
    assert f"dummy-snake[{extra}]" in output_of(sys.executable, "-c", script)


def test_other_names_are_not_attributes():
    assert not hasattr(dummy_snake, "torch")


def test_action_masks_are_the_mask_of_the_last_info(make):
    env = make(size=3)
    masks = [env.reset(seed=0)[1]["action_mask"].tolist()]
    assert env.action_masks().dtype == bool
    assert env.action_masks().tolist() == masks[0]
    for _ in range(3):
        masks.append(env.step(0)[4]["action_mask"].tolist())
        assert env.action_masks().tolist() == masks[-1]
    assert masks == [[1, 0, 1], [1, 0, 1], [0, 0, 1], [1, 1, 1]]
