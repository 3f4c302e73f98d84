"""Stores one of each kind of file with the installed release, in a folder of that release's name.

Run it once for a release that changes a format. The folders stay as they are for ever.
"""

import json
import os
import pickle
from importlib.metadata import version
from pathlib import Path

import gymnasium as gym
import numpy as np

import dummy_snake

SETTINGS = {"size": 5, "apples": 2, "respawn": True}


def future(env):
    """The next observations and levels, through the ends of several episodes."""
    seen = []
    for action in [0, 2, 0, 1, 0, 0, 0, 0] * 5:
        is_vector = isinstance(env, gym.vector.VectorEnv)
        observation, _, ended, _, info = env.step([action] * env.num_envs if is_vector else action)
        seen.append([observation.ravel().tolist(), np.asarray(info["level"]).tolist()])
        if not is_vector and ended:
            env.reset()
    return seen


def main():
    folder = Path(__file__).with_name(version("dummy-snake"))
    folder.mkdir()
    futures = {}
    for name, env in [
        ("single", gym.make("DummySnake-v0", **SETTINGS).unwrapped),
        ("vector", gym.make_vec("DummySnake-v0", 3, **SETTINGS)),
    ]:
        env.reset(seed=7)
        future(env)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(env))
        (folder / f"{name}.snapshot").write_bytes(env.snapshot())
        futures[name] = future(env)
    (folder / "futures.json").write_text(json.dumps(futures, separators=(",", ":")) + "\n")
    for suffix in "csv", "jsonl", "parquet":
        dummy_snake.run("greedy", 5, seed=3, out=folder / f"rows.{suffix}", **SETTINGS)
    os.environ["MINARI_DATASETS_PATH"] = str(folder / "minari")
    dummy_snake.minari.export("greedy-v0", "greedy", 2, seed=3, **SETTINGS)


if __name__ == "__main__":
    main()
