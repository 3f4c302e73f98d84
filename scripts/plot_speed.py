"""Draws the README's chart from the first table of docs/speed.md. Needs matplotlib."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROWS = ("A", "K", "B", "L", "D")
OURS, THEIRS = "#2e9e63", "#9aa3b2"


def plot() -> Figure:
    lines = (DOCS / "speed.md").read_text("utf-8").splitlines()
    cells = ([cell.strip() for cell in line.split("|")[1:]] for line in lines)
    rows = sorted(
        (row for row in cells if row and row[0] in ROWS), key=lambda row: ROWS.index(row[0])
    )
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    for place, (_, _, ours, peer, theirs, *_) in enumerate(rows):
        for shift, name, rate, colour in (
            (-0.2, "dummy-snake", ours, OURS),
            (0.2, peer, theirs, THEIRS),
        ):
            bar = axes.barh(place + shift, float(rate.removesuffix(" M")), 0.36, color=colour)
            axes.bar_label(bar, [f"{rate}  {name}"], padding=4, fontsize=9)
    axes.set_yticks(range(len(rows)), [row[1].replace(" 4,096 envs,", "") for row in rows])
    axes.set(xlabel="Million moves a second, from Python")
    axes.margins(x=0.45)
    axes.invert_yaxis()
    axes.tick_params(left=False)
    axes.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        plot().savefig(DOCS / "images/speed.svg", metadata={"Date": None})
