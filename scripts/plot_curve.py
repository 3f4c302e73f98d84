"""Draws the learning curve that `ppo.py --curve` saved. Needs matplotlib."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def plot(curve_file: Path, picture: Path) -> None:
    curve = np.genfromtxt(curve_file, delimiter=",", names=True)
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    cleared, steps = figure.subplots(1, 2)
    cleared.plot(curve["steps"], 100 * curve["share_cleared"], linewidth=1)
    cleared.set(title="Training episodes cleared (%)", ylim=(0, 102))
    steps.plot(curve["steps"], curve["mean_steps_cleared"], linewidth=1)
    steps.set(title="Mean steps of a cleared episode", ylim=(0, None))
    for axes in (cleared, steps):
        axes.set(xlabel="Training steps", xscale="log")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curve", type=Path, help="the CSV file")
    parser.add_argument("picture", type=Path, help="a .png or .svg file to write")
    args = parser.parse_args()
    plot(args.curve, args.picture)
