"""Tasks for language models: what they ask, and what each kind of reply earns."""

import csv
import hashlib
import json
import re
import subprocess
import sys
from collections import Counter, deque
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import pandas as pd
import pytest
from support import COMMAND, ENV_ID, ROOT, output_of

import dummy_snake
from dummy_snake import tasks

LEVELS = range(1000)
# The shortest scripts take five moves, and RRDDL is one.
PLAN = tasks.make("plan", [0], board="4  2  1 3  3 2")[0]
PREDICT = {"kind": "predict", "game": "6  3  3 4  2 5  5 3  2  3 D  9 L"}
SECOND = dummy_snake.score(PREDICT["game"]).seconds


def shortest_script(task):
    return dummy_snake.solve(task["board"], moves="absolute").script


@pytest.mark.parametrize("settings", [{}, {"size": 6, "apples": 4}], ids=str)
def test_a_shortest_plan_earns_1_a_longer_one_less_and_a_cut_one_0(settings):
    size = settings.get("size", 12)
    sweep = "D".join("RL"[row % 2] * (size - 1) for row in range(size))
    longer = 0
    for task in tasks.make("plan", LEVELS, **settings):
        script = shortest_script(task)
        best, cut, swept = (tasks.grade(task, moves) for moves in (script, script[:-1], sweep))
        assert (best.reward, best.progress, best.verdict) == (1, 1, "correct")
        assert (cut.reward, cut.verdict) == (0, "unfinished")
        assert cut.progress == pytest.approx(1 - 1 / settings.get("apples", size))
        steps = dummy_snake.score(sweep, board=task["board"], moves="absolute").cleared_at
        assert swept.reward == len(script) / steps
        assert swept.verdict == ("longer" if steps > len(script) else "correct")
        longer += swept.reward < 1
        assert script not in task["prompt"]
    assert longer > 950


@pytest.mark.parametrize(
    "reply",
    [
        "RRDDL",
        "right, right, down, down, left.",
        "```\nR2 D2 L\n```",
        "I go right first.\n<answer>RRDDL</answer>\nThat is five moves.",
        "<ANSWER> R → R → D → D → L </ANSWER >",
        '<answer>["R", "R", "D", "D", "L"]</answer>',
        "<answer>\nR\nR\nD\nD\nL\n</answer>",
        "<answer>**RRDDL**</answer>",
        "<answer>U</answer> No, wait: <answer>RRDDL</answer>",
        "<answer>U</answer> No, wait: \\boxed{RRDDL}",
        "<answer>RRDDL</answer> The <answer> tag holds my moves.",
        "<answer>RRDDL",
        "<answer>RRDDL<answer>",
        "RRDDL</answer>",
        "<answer>RRDDL</answer",
        "<answer>RRDDL<|im_end|>",
        "<answer>Moves: RRDDL (5 moves)</answer>",
        "<answer>RRDDL</answer> (between <answer> and </answer>, as asked)",
        "Answer:RRDDL!",
        ["<answer>\nRRDDL\n</answer>"],
        [{"type": "thinking", "thinking": "U"}, {"type": "text", "text": "RRD\nDL"}],
        {"role": "Model", "content": [{"type": "output_text", "text": "RRDDL"}], "p": float("nan")},
        [SimpleNamespace(type="ai", content="RRDDL"), SimpleNamespace(type="human", content="U")],
        "**Answer:** RRDDL",
        "The shortest list of moves is:\n\nR, R, D, D, L.",
        "$$\\boxed{\\text{R, R, D, D, L}}$$",
        "\\boxed{R \\rightarrow R \\to D\\times2\\ L}",
        "<answer>\\boxed{RRDDL}</answer>",
        "<think>Perhaps <answer>U</answer>.</think>RRDDL",
        "Perhaps <answer>U</answer>.</think>\n\nRRDDL",
        "<answer>RRDDL</answer><think>Or <answer>U</answer>",
        "Half a pair \ud83d of surrogates <answer>RRDDL</answer>",
        "<answer>RRDDL UUUUUUUU</answer>",
        ["R", "R", "D", "D", "L"],
        {"role": "assistant", "content": "RRDDL"},
        SimpleNamespace(role="assistant", content="RRDDL"),
        [{"role": "assistant", "content": "\ud83d\n<answer>RRD\nDL</answer>"}],
        [{"role": "assistant", "content": "RRDDL"}, {"role": "user", "content": "U"}],
        [{"content": [{"type": "thinking", "text": "U"}, {"type": "text", "text": "RRDDL"}]}],
    ],
    ids=ascii,
)
def test_a_clear_answer_is_graded_as_one(reply):
    assert tasks.grade(PLAN, reply).verdict == "correct"


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("", "unreadable"),
        (None, "unreadable"),
        (float("nan"), "unreadable"),
        ([], "unreadable"),
        ("I would go right, right, down, down and left", "unreadable"),
        ("<answer>RRDDL</answer> No: <answer>RRD because", "unreadable"),
        ("<answer>RRDDL (or RRDLD)</answer>", "unreadable"),
        ([{"type": "thinking", "thinking": "<answer>RRDDL</answer>"}], "unreadable"),
        ("That is right.", "unreadable"),
        ("The answer is not RRDDL", "unreadable"),
        ("The answer is RRDDL, I think", "unreadable"),
        ("One plan is U. A better plan is RRDDL", "unreadable"),
        ("<think><answer>RRDDL</answer></think>", "unreadable"),
        ("<think><answer>RRDDL</answer>", "unreadable"),
        ("<answer>RRDDL or RRDLD</answer>", "unreadable"),
        ("<answer>RRDDL</answer><answer>perhaps</answer>", "unreadable"),
        ("<answer></answer>", "unreadable"),
        ("R" + "9" * 30, "unreadable"),
        ("<answer>RRDDL</answer><answer>U</answer>", "crashed"),
        ("R9999999", "crashed"),
        # Going straight on would eat the apple.
        ("RRDD", "unfinished"),
    ],
    ids=ascii,
)
def test_no_other_reply_earns_anything(reply, verdict):
    grade = tasks.grade(PLAN, reply)
    assert (grade.reward, grade.verdict) == (0, verdict)


@pytest.mark.parametrize("filler", ["x", "<", "<answer>", "\\boxed{", "<think>", "{", "é", "RDLU"])
def test_any_reply_gets_a_verdict_and_a_long_one_is_still_read(filler):
    ending = "</think><answer>RRDDL</answer>"
    junk = filler * ((2**20 - len(ending)) // len(filler.encode()))
    assert tasks.grade(PLAN, junk).reward == tasks.grade(PREDICT, junk).reward == 0
    assert tasks.grade(PLAN, junk + ending).reward == 1
    assert "longer than 1048576 bytes" in tasks.grade(PLAN, 2 * junk).feedback


def test_a_value_that_is_no_chat_is_not_searched_for_tags():
    with pytest.raises(ValueError, match="text or chat messages"):
        tasks.grade(PLAN, {"choices": [{"message": {"content": "<answer>RRDDL</answer>"}}]})


def test_a_stored_optimum_that_a_plan_beats_is_found_again():
    task = tasks.make("plan", [0], size=6, apples=4)[0] | {"shortest": 30}
    assert tasks.grade(task, "RRRDDDLDRRRDL").reward == 11 / 13


def test_a_cell_may_hold_the_turns_of_a_game_as_json(tmp_path):
    task = tasks.make("play", [0], board=PLAN["board"])[0]
    turns = ["<answer>RR</answer>", "<answer>DDL</answer>"]
    rows = [
        {**task, "settings": json.dumps(task["settings"]), "reply": cell}
        for cell in (json.dumps(turns), str(turns))
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "rows.csv", index=False)
    done = subprocess.run([COMMAND, "grade", tmp_path / "rows.csv"], capture_output=True, text=True)
    assert (done.stdout, "json.dumps" in done.stderr) == ("2 correct\nerror\n", True)


def test_a_board_that_was_edited_is_solved_again():
    task = tasks.make("plan", [0], size=4, apples=2)[0] | {"board": PLAN["board"], "shortest": 2}
    assert tasks.grade(task, "RRDDL").reward == 1
    assert tasks.grade({"kind": "plan", "board": PLAN["board"]}, "RRRDDLL").reward == 5 / 7


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "{}.",
        "<answer>{} seconds</answer>",
        "\\boxed{{t = {}}}",
        "<answer>second {}",
        "The second of the fatal move is {}.",
        "The snake crashes in second {}.",
    ],
)
def test_a_prediction_is_right_or_wrong_and_its_feedback_keeps_the_secret(form):
    assert tasks.grade(PREDICT, form.format(SECOND)).reward == 1
    wrong = tasks.grade(PREDICT, form.format(100))
    assert (wrong.reward, wrong.verdict) == (0, "wrong")
    assert str(SECOND) not in wrong.feedback


@pytest.mark.parametrize(
    "form",
    [
        "{} or 3",
        "-{}",
        "{}.5",
        "not {}",
        "It does not end in second {}",
        "In second 3 it turns, and it ends in second {}",
    ],
)
def test_a_prediction_is_one_number(form):
    assert tasks.grade(PREDICT, form.format(SECOND)).verdict == "unreadable"


def play_the_prompt(prompt, tail_leaves_first):
    """Reads nothing but the prompt, and gives the second of the crash and what was hit."""
    size = int(re.search(r"board of (\d+) rows", prompt)[1])
    listed = re.findall(r"\((\d+), (\d+)\)", re.search("Apples: .*", prompt)[0])
    apples = {(int(row), int(column)) for row, column in listed}
    turns = {int(time): side for time, side in re.findall(r"second (\d+), turn (\w+)", prompt)}
    snake, (down, right) = deque([(1, 1)]), (0, 1)
    for second in range(1, 10**6):
        head = snake[-1][0] + down, snake[-1][1] + right
        if not 1 <= min(head) <= max(head) <= size:
            return second, "wall"
        if head in snake and not (tail_leaves_first and head == snake[0]):
            return second, "body"
        snake.append(head)
        apples.remove(head) if head in apples else snake.popleft()
        if second in turns:
            down, right = (right, -down) if turns[second] == "right" else (-right, down)


@pytest.mark.parametrize(("size", "apples"), [(3, 3), (4, 5), (6, 4), (12, 12), (12, 48), (40, 3)])
def test_predictions_must_really_be_simulated(size, apples):
    made = tasks.make("predict", LEVELS, size=size, apples=apples)
    right = [play_the_prompt(task["prompt"], False) for task in made]
    sloppy = [play_the_prompt(task["prompt"], True) for task in made]
    seconds = [second for second, _ in right]
    assert all(tasks.grade(*pair).reward == 1 for pair in zip(made, seconds, strict=True))
    assert sum(hit == "body" for _, hit in right) >= 1000 / 3
    assert sum(a[0] != b[0] for a, b in zip(right, sloppy, strict=True)) >= 100
    assert max(Counter(seconds).values()) <= 50
    last_turns = [int(task["game"].split()[-2]) for task in made]
    assert max(Counter(map(int.__sub__, seconds, last_turns)).values()) <= 50


def test_play_earns_the_rewards_of_the_env():
    settings = {"size": 6, "respawn": True, "rewards": {"step": -0.25}}
    for task in tasks.make("play", range(5), **settings):
        env = gym.make(ENV_ID, actions="absolute", **settings).unwrapped
        env.reset(options={"level": task["level"]})
        moves, total, is_over = "", 0, False
        while not is_over:
            action = env.agent_actions("greedy")
            _, reward, terminated, truncated, info = env.step(action)
            moves, total, is_over = moves + "URDL"[action], total + reward, terminated or truncated
        for turns in moves, re.findall(".{1,3}", moves):
            grade = tasks.grade(task, turns)
            assert (grade.reward, grade.progress) == (total, (info["length"] - 1) / 35)
            assert "update" not in grade


def test_an_unreadable_turn_gets_feedback_and_counts():
    task = tasks.make("play", [0], board=PLAN["board"], max_turns=3)[0]
    first = tasks.grade(task, ["Hello"])
    assert first["update"].startswith(first.feedback)
    assert "2 turns left" in first["update"]
    assert tasks.grade(task, ["Hello", "RRDD", "L"]).verdict == "correct"
    late = tasks.grade(task, ["Hello", "RRD", "D", "L"])
    assert (late.reward, late.verdict) == (1, "unfinished")
    assert late.feedback.endswith("no turns are left.")


def test_the_tasks_of_a_level_never_change():
    def checksum(kind, **settings):
        made = [tasks.make(kind, range(100), size=size, **settings) for size in (4, 12, 30)]
        return hashlib.sha256(json.dumps(made, sort_keys=True).encode()).hexdigest()[:16]

    assert checksum("plan", apples=5) == "430e1ab04e964379"
    assert checksum("predict") == "9586877de9a6bba6"
    assert checksum("play") == "9475f9b7e3d82bd3"
    assert checksum("play", respawn=True, max_episode_steps=50) == "ccb3c4d641cadadc"


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("plot", {}, "unknown variant"),
        ("plan", {"size": 65}, "from 2 to 64"),
        ("plan", {"apples": 17}, "from 1 to 16"),
        ("plan", {"respawn": True}, "respawn is for play"),
        ("predict", {"size": 6, "apples": 2}, "from 3 to 12"),
        ("play", {"actions": "relative"}, "U, R, D and L"),
        ("play", {"max_turns": 0}, "max_turns"),
        ("play", {"levels": [-1]}, "levels"),
        ("play", {"levels": (1, 2, 3)}, "start, count"),
        ("play", {"sise": 6}, "sise"),
    ],
)
def test_bad_settings_are_refused(kind, arguments, message):
    with pytest.raises(ValueError, match=message):
        tasks.make(kind, **arguments)


def test_too_many_tasks_are_refused_at_once():
    with pytest.raises(MemoryError, match="use the command"):
        tasks.make("plan", range(2**50))


@pytest.fixture
def answered():
    made = [tasks.make(kind, (3, 2), size=5, apples=3) for kind in ("plan", "predict", "play")]
    replies = [
        shortest_script(made[0][0]),
        "",
        "<answer>1</answer>",
        None,
        'I say\n"\\boxed{RD}"',
        "U",
    ]
    flat = (task for of_a_kind in made for task in of_a_kind)
    return [
        {**task, "reply": reply, "model": "m"} for task, reply in zip(flat, replies, strict=True)
    ]


def test_the_reward_functions_take_a_table_of_mixed_tasks(answered):
    grades = [tasks.grade(row, row["reply"]) for row in answered]
    columns = pd.DataFrame(answered).to_dict("list")
    chats = [[{"role": "assistant", "content": row["reply"]}] for row in answered]
    for completions in columns.pop("reply"), chats:
        arguments = {"completions": completions, "trainer_state": None, **columns}
        assert tasks.reward(**arguments) == [grade.reward for grade in grades]
        assert tasks.progress(**arguments) == [grade.progress for grade in grades]
    with pytest.raises(ValueError, match="remove_unused_columns"):
        tasks.reward(["R"], prompts=["p"])


def test_the_command_makes_the_same_tasks():
    printed = output_of(COMMAND, "tasks", "plan", "--size", "6", "--levels", "5,100")
    assert list(map(json.loads, printed.splitlines())) == tasks.make("plan", (5, 100), size=6)


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json", "rows.csv"])
def test_the_command_gives_the_same_grades_from_any_format(answered, tmp_path, name):
    path = tmp_path / name
    with path.open("w", newline="", encoding="utf-8") as file:
        if name == "rows.csv":
            table = csv.DictWriter(file, list({key: 0 for row in answered for key in row}))
            table.writeheader()
            for row in answered:
                table.writerow(
                    {**row, "settings": json.dumps(row["settings"])} if "settings" in row else row
                )
        elif name == "rows.json":
            json.dump(answered, file, indent=2)
        else:
            file.writelines(json.dumps(row) + "\n" for row in answered)
    printed = map(json.loads, output_of(COMMAND, "grade", path, "--format", "json").splitlines())
    for row, result in zip(answered, printed, strict=True):
        assert tasks.grade(row, row["reply"]).items() <= result.items()
        assert result["id"] == row["id"]
        assert result["extra"] == {name: row[name] for name in ("kind", "level", "model")}
    summary = json.loads(output_of(COMMAND, "grade", path, "--summary", "--format", "json"))
    assert summary["mean_reward"] == pytest.approx(
        sum(tasks.grade(r, r["reply"]).reward for r in answered) / 6
    )
    assert (summary["replies"], summary["verdicts"]["unreadable"]) == (6, 2)


def test_a_bad_row_costs_no_other_its_grade():
    rows = [{**PLAN, "response": "R"}, {"kind": "plan", "reply": "R"}, {**PLAN, "reply": "RRDDL"}]
    text = "\n".join(map(json.dumps, rows))
    done = subprocess.run([COMMAND, "grade"], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "error\nerror\n1 correct\n")
    assert "line 1: the row has no `reply`" in done.stderr
    assert "line 2: the task has no `board`" in done.stderr


@pytest.mark.parametrize("kind", ["plan", "predict"])
def test_inspect_runs_a_task_with_its_mock_model(kind, tmp_path):
    inspect = Path(sys.executable).with_name("inspect")
    flags = "--model", "mockllm/model", "-T", "count=3", "--log-format", "json", "--display", "none"
    output_of(inspect, "eval", f"dummy_snake/{kind}", *flags, "--log-dir", tmp_path, cwd=tmp_path)
    log = json.loads(next(tmp_path.glob(f"*{kind}*.json")).read_text("utf-8"))
    assert (log["status"], log["results"]["completed_samples"]) == ("success", 3)
    for sample, task in zip(
        log["samples"], tasks.make(kind, range(3), size=6, apples=4), strict=True
    ):
        assert sample["id"] == task["id"]
        assert sample["scores"]["reward"]["metadata"]["verdict"] == "unreadable"


def test_the_page_shows_the_baselines_of_today():
    table = output_of(sys.executable, "-m", "benches", "baselines", cwd=ROOT)
    assert table in (ROOT / "docs/language-models.md").read_text("utf-8")
