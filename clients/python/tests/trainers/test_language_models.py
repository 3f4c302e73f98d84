"""The two examples for language models, with a real small model from Hugging Face."""

import ast
import json
import subprocess
import sys

import pytest
from support import COMMAND, ROOT, output_of

pytest.importorskip("trl")
pytestmark = pytest.mark.timeout(1200)

EXAMPLES = ROOT / "clients/python/examples"


def run(name, *flags, cwd):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *flags], text=True, cwd=cwd)


@pytest.mark.parametrize("kind", ["plan", "predict"])
def test_a_model_answers_tasks_and_the_command_grades_them_alike(kind, tmp_path):
    flags = "--kind", kind, "--count", "4", "--tokens", "32", "--out", "replies.jsonl"
    printed = run("evaluate_llm.py", *flags, cwd=tmp_path)
    rows = (tmp_path / "replies.jsonl").read_text("utf-8").splitlines()
    assert all(json.loads(row)["reply"] for row in rows)
    grade = COMMAND, "grade", "replies.jsonl", "--summary", "--format", "json"
    summary = json.loads(output_of(*grade, cwd=tmp_path))
    assert (summary["replies"], summary["errors"]) == (4, 0)
    assert f"mean reward {summary['mean_reward']:.3f}" in printed


def test_grpo_takes_steps_with_our_rewards(tmp_path):
    printed = run("grpo.py", "--steps", "3", "--replies", "6", "--tokens", "16", cwd=tmp_path)
    logs = [
        ast.literal_eval(line[line.index("{") :])
        for line in printed.splitlines()
        if "rewards/" in line
    ]
    assert len(logs) == 3
    for log in logs:
        assert 0 <= float(log["rewards/reward/mean"]) <= float(log["rewards/progress/mean"]) <= 1
    assert any(float(log["grad_norm"]) > 0 for log in logs)
