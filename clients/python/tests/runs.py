"""What the tests of runs share."""

import csv
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from pyarrow import parquet
from support import PATIENCE_SECS

import dummy_snake

COLUMNS = {"ending": str, "reward": float}


def wanderer(observations, info):
    """A policy that reads each env by itself, and ends episodes in several ways."""
    cells = observations.reshape(len(observations), -1).astype(np.int64)
    wish = (cells @ np.arange(cells.shape[1]) + info["time"] // 3) % 3
    return (info["action_mask"] * (1 + (np.arange(3) == wish[:, None]))).argmax(axis=1)


def read_rows(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    text = path.read_text()
    if path.suffix == ".jsonl":
        return list(map(json.loads, text.splitlines()))
    assert text.startswith("episode,")
    assert text.endswith("\n")
    rows = csv.DictReader(text.splitlines())
    return [{name: COLUMNS.get(name, int)(value) for name, value in row.items()} for row in rows]


def outcome(*arguments, name="rows.csv", read=Path.read_bytes, **options):
    """The summary of a run, and its file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        return dummy_snake.run(*arguments, out=path, **options), read(path)


def assert_sums_up(summary, rows):
    assert [row["episode"] for row in rows] == list(range(summary["episodes"]))
    assert sum(row["steps"] for row in rows) == summary["steps"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
