"""The tree search example, run as it is written."""

import re
import sys

from support import ROOT, output_of


def test_search_eats_far_more_than_random_play_and_plays_the_same_on_a_server(server):
    example = ROOT / "clients/python/examples/tree_search.py"
    output = output_of(sys.executable, example)
    apples = dict(re.findall(r"(.+): ([\d.]+) apples an episode", output))
    assert float(apples["tree search"]) > 3 * float(apples["random safe moves"]) > 0
    assert output_of(sys.executable, example, "--address", server.address) == output
    assert output in (ROOT / "docs/training.md").read_text("utf-8")
