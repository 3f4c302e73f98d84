"""The checks on Python's types. The engine checks the values."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .settings import plain

AgentName: TypeAlias = Literal["random", "greedy", "cycle", "expert"]

INT64 = np.dtype(np.int64)
SEEDS = 1 << 64
ONE_SNAPSHOT = (bytes, bytearray, memoryview, str)


def check_seed(seed: object) -> int | None:
    if seed is None:
        return None
    seed = plain(seed)
    if not isinstance(seed, int) or isinstance(seed, bool):
        raise TypeError(f"a seed must be an integer or None, not {seed!r}")
    if seed < 0:
        raise ValueError(f"a seed must be at least 0, not {seed}")
    # Gymnasium's own seeds have 128 bits.
    return seed % SEEDS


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


def check_snapshots(snapshot: Any) -> list[bytes]:
    is_many = isinstance(snapshot, Sequence | np.ndarray) and not isinstance(snapshot, ONE_SNAPSHOT)
    snapshots: list[Any] = list(snapshot) if is_many else [snapshot]
    for item in snapshots:
        if not isinstance(item, bytes | bytearray):
            raise TypeError(
                f"a snapshot must be the bytes from snapshot(), not {type(item).__name__}"
            )
    return snapshots
