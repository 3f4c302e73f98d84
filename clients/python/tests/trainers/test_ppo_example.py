"""The PPO example, on a short budget."""

import csv
import re
import runpy
import sys

import pytest
from support import ROOT, output_of

import dummy_snake

torch = pytest.importorskip("torch")

EXAMPLE = ROOT / "clients/python/examples/ppo.py"


def test_a_short_training_clears_unseen_levels_about_as_fast_as_greedy(tmp_path):
    curve, game = tmp_path / "curve.csv", tmp_path / "game.txt"
    flags = "--steps", "400000", "--curve", curve, "--game", game
    output = output_of(sys.executable, EXAMPLE, *flags)

    rows = re.findall(r"^(\w+) +([\d.]+)% +[\d.]+ +([\d.]+)$", output, re.MULTILINE)
    cleared = {name: float(percent) for name, percent, _ in rows}
    steps = {name: float(when_cleared) for name, _, when_cleared in rows}
    assert cleared["ppo"] >= 90
    assert steps["shortest"] < steps["ppo"] <= 1.3 * steps["greedy"]

    points = list(csv.DictReader(curve.read_text().splitlines()))
    assert int(points[-1]["steps"]) >= 400_000
    assert float(points[-1]["share_cleared"]) > 0.8
    assert dummy_snake.score(game.read_text()).apples_eaten > 6


def test_a_seed_gives_the_same_results_on_a_given_server(server):
    command = sys.executable, EXAMPLE, "--steps", "50000"
    outputs = output_of(*command), output_of(*command, "--address", server.address)
    own, given = (output.split("unseen levels")[1] for output in outputs)
    assert own == given


def test_only_a_truncated_episode_is_bootstrapped_and_no_advantage_crosses_an_ending():
    example = runpy.run_path(str(EXAMPLE))
    # Two envs end in their first step: one terminates, and one is truncated.
    advantages = example["advantages_of"](
        rewards=torch.tensor([[1.0, 1.0], [100.0, 100.0]]),
        values=torch.tensor([[2.0, 2.0], [5.0, 5.0], [7.0, 7.0]]),
        terminated=torch.tensor([[True, False], [False, False]]),
        ended=torch.tensor([[True, True], [False, False]]),
    )
    assert advantages[0].tolist() == pytest.approx([1 - 2, 1 + example["DISCOUNT"] * 5 - 2])
