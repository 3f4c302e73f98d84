"""What the single and the vector env share: their spaces, and the checks on Python's types."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from _dummy_snake import native

from .settings import plain

AgentName: TypeAlias = Literal["random", "greedy", "cycle", "expert"]

RENDERING = {"render_modes": ["ansi", "rgb_array"], "render_fps": 8}
INT64 = np.dtype(np.int64)
SEED_MAX = 2**64 - 1


def observation_space(pool: native.Pool) -> spaces.Box:
    low, high, shape, dtype = pool.observation_box
    return spaces.Box(low, high, shape, np.dtype(dtype).type)


def check_render_mode(render_mode: str | None, allowed: Sequence[str]) -> None:
    if render_mode is not None and render_mode not in allowed:
        raise ValueError(f"render_mode must be one of {[None, *allowed]}, not {render_mode!r}")


def check_seed(seed: object) -> int | None:
    if seed is None:
        return None
    seed = plain(seed)
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise TypeError(f"a seed must be an integer or None, not {seed!r}")
    if not 0 <= seed <= SEED_MAX:
        raise ValueError(f"a seed must be from 0 to 2**64 - 1, not {seed}")
    return seed


def check_options(options: Mapping[str, Any] | None, allowed: Sequence[str]) -> dict[str, Any]:
    """A copy of the options, since the caller's must stay as they are."""
    options = dict(options or {})
    if unknown := [key for key in options if key not in allowed]:
        raise ValueError(f"options has {unknown}, and may have only {list(allowed)}")
    return options


def check_actions(actions: ArrayLike, num_envs: int) -> NDArray[np.int64]:
    try:
        array = np.asarray(actions)
    except ValueError:
        raise ValueError(
            f"actions must be one array of shape ({num_envs},); of a pair such as "
            "(actions, states), give only the first"
        ) from None
    if array.dtype is INT64 and array.shape == (num_envs,) and array.flags.carray:
        return array
    if array.dtype.kind not in "iu":
        raise TypeError(f"actions must be integers, not {array.dtype}")
    if array.shape != (num_envs,):
        raise ValueError(f"actions must have shape ({num_envs},), not {array.shape}")
    return np.ascontiguousarray(array if array.flags.aligned else array.copy(), np.int64)


def check_snapshots(snapshot: object) -> list[bytes]:
    snapshots: list[Any] = list(snapshot) if isinstance(snapshot, list | tuple) else [snapshot]
    for item in snapshots:
        if not isinstance(item, bytes | bytearray):
            raise TypeError(
                f"a snapshot must be the bytes from snapshot(), not {type(item).__name__}"
            )
    return snapshots
