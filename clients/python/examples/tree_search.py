"""A search that plans each move by fanning a snapshot of the game out over a batch of envs.

python tree_search.py    # in this process, unless given --address
"""

import argparse
import itertools
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dummy_snake import DummySnakeEnv, DummySnakeVectorEnv, Settings

SETTINGS: Settings = {"size": 8, "respawn": True}
EPISODES, EPISODE_STEPS = 5, 200
TREE_DEPTH, ROLLOUTS_A_LEAF, ROLLOUT_STEPS, DISCOUNT = 3, 8, 10, 0.9
LEAVES = np.array(list(itertools.product(range(3), repeat=TREE_DEPTH)))
"""Every sequence of `TREE_DEPTH` actions."""


def random_safe_actions(info: dict[str, Any], rng: np.random.Generator) -> NDArray[np.int64]:
    masks = info["action_mask"]
    return np.asarray(np.argmax(masks + rng.random(masks.shape), axis=-1))


def search(snapshot: bytes, futures: DummySnakeVectorEnv, rng: np.random.Generator) -> int:
    """The first action towards the leaf from which random play earns the most."""
    # Without a seed, every copy would know where the real game's next apples will appear.
    _, info = futures.restore(snapshot, seed=int(rng.integers(2**63)))
    paths = LEAVES.repeat(ROLLOUTS_A_LEAF, axis=0)
    returns, playing = np.zeros(len(paths)), np.ones(len(paths), np.bool_)
    for depth in range(TREE_DEPTH + ROLLOUT_STEPS):
        actions = paths[:, depth] if depth < TREE_DEPTH else random_safe_actions(info, rng)
        _, rewards, terminated, truncated, info = futures.step(actions)
        returns += DISCOUNT**depth * rewards * playing
        # An env that has ended goes on to a new episode, which must not count.
        playing &= ~(terminated | truncated)
    values = returns.reshape(len(LEAVES), ROLLOUTS_A_LEAF).mean(axis=1)
    return int(LEAVES[values.argmax(), 0])


def apples_eaten(game: DummySnakeEnv, seed: int, choose: Callable[[dict[str, Any]], int]) -> int:
    _, info = game.reset(seed=seed)
    for _ in range(EPISODE_STEPS):
        _, _, terminated, truncated, info = game.step(choose(info))
        if terminated or truncated:
            break
    return int(info["length"]) - 1


def main(address: str | None) -> None:
    rng = np.random.default_rng(0)
    num_envs = len(LEAVES) * ROLLOUTS_A_LEAF
    with (
        closing(DummySnakeEnv(**SETTINGS)) as game,
        closing(DummySnakeVectorEnv(num_envs, address=address, **SETTINGS)) as futures,
    ):
        players: dict[str, Callable[[dict[str, Any]], int]] = {
            "random safe moves": lambda info: int(random_safe_actions(info, rng)),
            "tree search": lambda _: search(game.snapshot(), futures, rng),
        }
        for name, choose in players.items():
            apples = np.mean([apples_eaten(game, seed, choose) for seed in range(EPISODES)])
            print(f"{name}: {apples:.1f} apples an episode")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Play by searching on snapshots.")
    parser.add_argument("--address", help="a server to hold the batch that is searched")
    main(parser.parse_args().address)
