"""What 0.1.0 stored opens whole, and plays on as it did there. stored/make.py made the files."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from runs import read_rows
from stored.make import SETTINGS, future
from support import COMMAND, assert_same, output_of

FOLDER = Path(__file__).with_name("stored") / "0.1.0"
FUTURES = json.loads((FOLDER / "futures.json").read_text())


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_a_pickle_plays_on_and_so_does_its_copy(kind, closed_later):
    env = closed_later(pickle.loads((FOLDER / f"{kind}.pickle").read_bytes()))
    again = closed_later(pickle.loads(pickle.dumps(env)))
    assert future(env) == future(again) == FUTURES[kind]


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_a_snapshot_opens_by_default_and_plays_on_with_all_levels(kind, make, make_vec):
    default, all_levels = (
        make(**SETTINGS, **more) if kind == "single" else make_vec(3, **SETTINGS, **more)
        for more in ({}, {"levels": (0, 2**53)})
    )
    snapshot = (FOLDER / f"{kind}.snapshot").read_bytes()
    assert_same(default.restore(snapshot), all_levels.restore(snapshot))
    assert future(all_levels) == FUTURES[kind]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_row_replays_by_its_seed_and_its_level(suffix):
    rows = read_rows(FOLDER / f"rows.{suffix}")
    assert [row["seed"] for row in rows] == [3, 4, 5, 6, 7]
    for row in rows:
        flags = f"--agent greedy --size 5 --apples 2 --respawn --seed {row['seed']}"
        trace = output_of(COMMAND, "replay", *flags.split(), "--level", str(row["level"]))
        caption = trace.splitlines()[-1]
        assert caption.startswith(f"second {row['steps']}:")
        assert f"length {row['apples'] + 1}," in caption


def test_a_minari_dataset_replays_in_the_env_that_it_recovers(tmp_path, monkeypatch, closed_later):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv(
        "MINARI_DATASETS_PATH", str(shutil.copytree(FOLDER / "minari", tmp_path / "m"))
    )
    dataset = minari.load_dataset("greedy-v0")
    env = closed_later(dataset.recover_environment())
    starts = dataset.storage.get_episode_metadata(range(2))
    for episode, start in zip(dataset, starts, strict=True):
        seen = [env.reset(seed=start["seed"])[0], *(env.step(a)[0] for a in episode.actions)]
        assert_same(seen, list(episode.observations))
