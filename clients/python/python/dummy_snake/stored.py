"""Migrates the pickles and the env specs that 0.1.0 stored, such as those of Minari datasets.

That release drew levels from all 2^53 by default, so they get those levels, and play as they did.
"""

from dataclasses import replace
from typing import Any

from gymnasium.envs.registration import EnvSpec

ALL_LEVELS = [0, 2**53]
ENTRY_POINT_OF_0_1 = "dummy_snake.env:DummySnakeEnv"


def migrated_state(state: dict[str, Any]) -> dict[str, Any]:
    """0.1.0 pickled a pool as its arguments and a snapshot, under one of two names."""
    pool = state.get("_native") or state["_pool"]
    if len(pool) > 2:
        return state
    (settings, *others), snapshot = pool
    arguments = ({**settings, "levels": settings.get("levels") or ALL_LEVELS}, *others)
    gone = ("_native", "_finish_step", "_steps_in_background")
    kept = {name: value for name, value in state.items() if name not in gone}
    return {**kept, "_arguments": arguments, "_pool": (arguments, snapshot, None)}


def migrated_spec(spec: EnvSpec) -> EnvSpec:
    if spec.entry_point != ENTRY_POINT_OF_0_1 or spec.kwargs.get("levels") is not None:
        return spec
    return replace(spec, kwargs={**spec.kwargs, "levels": ALL_LEVELS})
