"""Deep copies and pickles of envs. A copy gets a pool of its own, set from a snapshot."""

from typing import Any

from gymnasium.error import ResetNeeded

from _dummy_snake import native

from .target import Target

PoolArguments = tuple[dict[str, Any], int, str, Target, int | None]


def portable(pool: native.Pool, arguments: PoolArguments) -> tuple[PoolArguments, bytes | None]:
    try:
        return arguments, pool.snapshot(None)
    except ResetNeeded:
        return arguments, None


def revived(arguments: PoolArguments, snapshot: bytes | None) -> native.Pool:
    pool = native.Pool(*arguments)
    if snapshot is not None:
        pool.restore([snapshot], None, None)
    return pool
