"""Rows from Python: their scores, their regret, runs with moves, and replays."""

import base64
import io
import json
import re
import threading
import time

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from support import COMMAND, PATIENCE_SECS, output_of, press_ctrl_c

import dummy_snake


def wander(observations, info):
    """Mostly safe moves, which depend only on the episode."""
    choice = (info["level"] + info["time"] ** 2 // 3)[:, None] + np.arange(
        info["action_mask"].shape[1]
    )
    return (info["action_mask"] * (1 + choice % 5)).argmax(axis=1)


def test_the_solvers_scripts_have_no_regret_in_any_notation(address):
    rows = []
    for level, moves in enumerate(["turns", "relative", "absolute"] * 3):
        solution = dummy_snake.solve(size=7, level=level, moves=moves, address=address)
        assert dummy_snake.score(solution.text, moves=moves).cleared_at == solution.steps
        rows.append(
            {"level": np.int64(level), "size": 7.0, "script": solution.script, "moves": moves}
        )
    results = dummy_snake.score_rows(iter(rows), regret=True, address=address)
    assert [result["regret"] for result in results] == [0] * 9
    assert (results.summary["optimal"], results.summary["mean_regret"]) == (9, 0)


def test_a_path_gives_what_the_command_prints(tmp_path, address):
    path = tmp_path / "answers.csv"
    path.write_text("Level;Script;model\n1;right 2, down 3;a\n2;→↓;b\n", "utf-16")
    printed = output_of(COMMAND, "score", path, "--moves=absolute", "--regret", "--format=json")
    results = dummy_snake.score_rows(str(path), moves="absolute", regret=True, address=address)
    assert results == [json.loads(line) for line in printed.splitlines()]
    assert [result["extra"] for result in results] == [{"model": "a"}, {"model": "b"}]


def test_a_bad_row_has_its_error_and_missing_values_are_absent():
    rows = [{"id": 1, "level": 3, "script": "go"}, {"level": 3, "size": np.nan, "script": "0"}]
    bad, good = dummy_snake.score_rows(rows)
    assert bad["id"] == 1
    assert "in `script`" in bad["error"]
    assert good["seconds"] == dummy_snake.score(dummy_snake.board(level=3)).seconds == 12
    assert dummy_snake.score_rows(pa.Table.from_pylist(rows))[1] == good
    assert dummy_snake.score_rows([]).summary["games"] == 0
    with pytest.raises(TypeError, match="iterable of mappings"):
        dummy_snake.score_rows(rows[0])
    with pytest.raises(FileNotFoundError):
        dummy_snake.score_rows("no such file.csv")


def test_many_boards_go_through_solve_and_score(address):
    boards = output_of(COMMAND, "board", "--size=6", "--levels=5,40")
    assert boards == "".join(dummy_snake.board(level, size=6) for level in range(5, 45))
    flags = ["--moves=absolute", *(["--server", address] if address else [])]
    games = output_of(COMMAND, "solve", *flags, input=boards)
    summary = output_of(COMMAND, "score", *flags, "--regret", "--summary", input=games)
    assert re.search(r"optimal +40 +100.00%", summary)
    objects = output_of(COMMAND, "solve", *flags, "--format=json", input="4 1 1 3\n4 1 2 1")
    assert [json.loads(line)["script"] for line in objects.splitlines()] == ["RR", "D"]


def assert_scores_as_played(path, episodes):
    results = dummy_snake.score_rows(path)
    assert len(results) == episodes
    for result in results:
        played = [result["extra"][name] for name in ("steps", "apples", "ending")]
        assert [result["seconds"], result["apples_eaten"], result["ending"]] == played
    return {result["ending"] for result in results}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("agent", ["greedy", wander])
@pytest.mark.parametrize("settings", [{"respawn": True}, {"apples": 2, "actions": "absolute"}])
def test_the_rows_of_a_run_score_as_they_were_played(agent, settings, suffix, address, tmp_path):
    out, limits = tmp_path / f"rows.{suffix}", {"max_idle_steps": 5, "max_episode_steps": 12}
    options = {"size": 4, "num_envs": 16, "address": address, **limits, **settings}
    dummy_snake.run(agent, 300, seed=0, out=out, with_moves=True, **options)
    assert {
        "timeout",
        "running" if "respawn" in settings else "cleared",
    } <= assert_scores_as_played(out, 300)


@pytest.mark.parametrize("agent", ["random", wander])
def test_a_cluster_writes_the_same_moves(agent, client, tmp_path):
    for name, where in [("here.csv", None), ("there.csv", client)]:
        dummy_snake.run(
            agent,
            500,
            seed=1,
            out=tmp_path / name,
            with_moves=True,
            client=where,
            size=5,
            num_envs=8,
        )
    assert (tmp_path / "here.csv").read_text() == (tmp_path / "there.csv").read_text()
    assert_scores_as_played(tmp_path / "there.csv", 500)


def test_a_replay_stops_where_its_episode_did(tmp_path):
    rows, gif = tmp_path / "rows.jsonl", tmp_path / "game.gif"
    output_of(
        COMMAND, "run", "--agent=expert", "--size=4", "--episodes=3", "--with-moves", "--out", rows
    )
    row = json.loads(rows.read_text().splitlines()[2])
    replay = dummy_snake.replay(row, out=gif)
    assert str(replay) == output_of(COMMAND, "replay", rows, "--game=3")
    assert str(replay).splitlines()[-1].startswith(f"second {row['steps']}: cleared the board")
    shown = re.fullmatch(r'<img alt=".*" src="data:image/gif;base64,(.*)">', replay._repr_html_())
    assert base64.b64decode(shown[1]) == gif.read_bytes()
    assert Image.open(io.BytesIO(replay.gif)).n_frames == row["steps"] + 1
    with pytest.raises(FileExistsError):
        dummy_snake.replay("2 0 0", out=gif)
    assert gif.read_bytes() == replay.gif
    with pytest.raises(ValueError, match="more than one game"):
        dummy_snake.replay(rows)


def test_an_env_gives_its_episode_as_a_row(make):
    env = make(size=6, respawn=True)
    env.reset(seed=3)
    for _ in range(30):
        *_, info = env.step(env.agent_actions("expert"))
    (result,) = dummy_snake.score_rows([env.row()])
    assert (result["seconds"], result["length"], result["ending"]) == (
        30,
        info["length"],
        "running",
    )
    env.reset(options={"apples": [(1, 2), (3, 3)]})
    env.step(0)
    with pytest.raises(ValueError, match="reset with apples"):
        env.row()


def test_ctrl_c_stops_solving_for_regret(address):
    rows = [{"level": level, "size": 100, "apples": 500, "script": "0"} for level in range(8)]
    timer = threading.Timer(0.3, press_ctrl_c)
    started = time.monotonic()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        dummy_snake.score_rows(rows, regret=True, time_limit=PATIENCE_SECS, address=address)
    timer.join()
    # Python would also raise it after searches that ran to their limit.
    assert time.monotonic() - started < PATIENCE_SECS


def test_a_number_that_json_lacks_costs_no_row_its_score():
    row = {"level": 7, "script": "RD", "logprob": float("-inf"), "more": [float("nan")]}
    (result,) = dummy_snake.score_rows([row], moves="absolute")
    assert (result["seconds"], result["extra"]) == (13, {"logprob": "-Infinity", "more": ["NaN"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"level": 7, "script": "RD", "t": NaN}', "NaN and Infinity are not JSON"),
        ('{"level": 7, "steps": 3, "ending": "wall"}', "--with-moves"),
        ("level,script\n7,\n", "`script` is empty"),
        ("game,level,script\n1,7,RD\n", "both `game` and `script`"),
        ("level,N,script\n7,5,RD\n", "looks like the field `size`"),
        ("level,size,script,settings\n7,5,RD,{}\n", "`size` must agree with `settings`"),
    ],
)
def test_a_refused_row_names_the_cause(tmp_path, text, message):
    (tmp_path / "rows").write_text(text)
    assert message in dummy_snake.score_rows(tmp_path / "rows", moves="absolute")[0]["error"]
