"""Exported datasets, read back through Minari."""

import csv
import sys

import numpy as np
import pytest
from support import assert_same

import dummy_snake

if sys.version_info < (3, 11):
    pytest.skip("Minari needs Python 3.11", allow_module_level=True)

import minari

ID = "snake/test-v0"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


def first_safe_move(observations, info):
    return info["action_mask"].argmax(axis=1)


def scribbler(observations, info):
    actions = first_safe_move(observations, info)
    observations[:] = info["action_mask"][:] = 0
    return actions


def starts_of(dataset):
    return list(dataset.storage.get_episode_metadata(range(len(dataset))))


def assert_replays(dataset):
    with dataset.recover_environment() as env:
        assert dataset.observation_space == env.observation_space
        for episode, start in zip(dataset, starts_of(dataset), strict=True):
            first, first_info = env.reset(seed=start["seed"], options=start.get("options"))
            steps = [env.step(action) for action in episode.actions]
            observations, rewards, terminated, truncated, infos = zip(*steps, strict=True)
            assert_same(episode.observations, np.array([first, *observations]))
            assert_same(episode.rewards, np.array(rewards))
            assert_same(episode.terminations, np.array(terminated))
            assert_same(episode.truncations, np.array(truncated))
            infos = [first_info, *infos]
            assert_same(episode.infos, {key: np.array([i[key] for i in infos]) for key in infos[0]})
            assert np.flatnonzero(episode.terminations | episode.truncations) == [len(steps) - 1]


def files_under(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("greedy", {"observation": "pixels"}),
        ("random", {"observation": "planes", "actions": "absolute", "levels": (5, 3)}),
        ("expert", {"observation": "features", "respawn": True, "max_episode_steps": 20}),
        (first_safe_move, {"apples": np.array([(1, 3), (2, 2)]), "rewards": {"step": -0.1}}),
        (scribbler, {"observation": "window", "radius": 2, "max_idle_steps": 9}),
    ],
)
def test_a_dataset_holds_the_episodes_of_a_run_and_replays_exactly(
    agent, settings, address, tmp_path
):
    # The seeds wrap around.
    common = {"episodes": 7, "seed": 2**64 - 3, "size": 5, **settings}
    dummy_snake.minari.export(ID, agent, address=address, num_envs=3, **common)
    dataset = minari.load_dataset(ID)
    assert "address" not in dataset.env_spec.kwargs
    assert_replays(dataset)

    dummy_snake.run(agent, out=tmp_path / "rows.csv", **common)
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [start["seed"] for start in starts_of(dataset)] == [int(row["seed"]) for row in rows]
    for key, column in [("time", "steps"), ("level", "level")]:
        assert [episode.infos[key][-1] for episode in dataset] == [int(row[column]) for row in rows]


def test_a_dataset_replays_without_a_given_seed_or_its_board_file(tmp_path):
    board = tmp_path / "board.txt"
    board.write_text("4\n2\n1 3\n3 3\n")
    dataset = dummy_snake.minari.export("plain-v1", "random", 5, board=board)
    board.unlink()
    assert_replays(dataset)
    assert minari.list_local_datasets()["plain-v1"]["algorithm_name"] == "random"


def test_a_dataset_is_replaced_only_when_asked(root):
    dummy_snake.minari.export(ID, "random", 2)
    before = files_under(root)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        dummy_snake.minari.export(ID, "random", 3)
    assert files_under(root) == before
    assert len(dummy_snake.minari.export(ID, "random", 3, overwrite=True)) == 3
    assert files_under(root).keys() == before.keys()


def test_an_interrupted_export_leaves_what_was_there(root):
    def stops_in_the_last_batch(observations, info):
        if len(observations) == 1:
            raise KeyboardInterrupt
        return np.zeros(len(observations), int)

    dummy_snake.minari.export(ID, "random", 2)
    before = files_under(root)
    for dataset_id in (ID, "other/new-v0"):
        with pytest.raises(KeyboardInterrupt):
            dummy_snake.minari.export(
                dataset_id, stops_in_the_last_batch, 3, num_envs=2, overwrite=True
            )
        assert files_under(root) == before


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        ({"dataset_id": "unversioned"}, "dataset_id"),
        ({"dataset_id": "../outside-v0"}, "dataset_id"),
        ({"agent": "clever"}, "agent"),
        ({"agent": lambda observations, info: [0]}, "shape"),
        ({"episodes": 0}, "episodes"),
        ({"num_envs": 0}, "num_envs"),
        ({"size": 1}, "size"),
    ],
)
def test_a_refused_export_writes_nothing(mistake, reason, root):
    with pytest.raises(ValueError, match=reason):
        dummy_snake.minari.export(**{"dataset_id": ID, "agent": "random", "episodes": 2, **mistake})
    assert not files_under(root)
