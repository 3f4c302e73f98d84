"""The solver, as Python sees it."""

import dataclasses

import numpy as np
import pytest

import dummy_snake

BOARD = "6\n2\n3 4\n2 5\n"


def test_text_a_path_and_cells_give_the_same_solution(tmp_path):
    path = tmp_path / "board.txt"
    path.write_text(BOARD)
    solution = dummy_snake.solve(BOARD)
    assert (solution.steps, solution.shortest, solution.lower_bound) == (7, True, 7)
    assert dummy_snake.score(solution.text).cleared_at == 7
    assert dummy_snake.solve(path) == dummy_snake.solve(str(path), time_limit=60) == solution
    assert dummy_snake.solve(size=6, apples=np.array([(3, 4), (2, 5)])) == solution


@pytest.mark.parametrize("settings", [{}, {"size": 5, "apples": 20}])
def test_the_actions_clear_the_envs_level_on_the_last_step(make, settings):
    env = make(**settings)
    _, info = env.reset(seed=1)
    solution = dummy_snake.solve(level=np.int64(info["level"]), **settings)
    endings = [env.step(action)[4]["ending"] for action in solution.actions]
    assert endings == [0] * (solution.steps - 1) + [dummy_snake.Ending.CLEARED]


def test_a_solution_cut_short_is_labelled_and_still_clears():
    solution = dummy_snake.solve(size=50, apples=200, level=0, time_limit=0)
    assert not solution.shortest
    assert solution.lower_bound < solution.steps == dummy_snake.score(solution.text).cleared_at


def test_a_board_without_apples_needs_no_steps():
    solution = dummy_snake.solve(size=3, apples=0)
    assert (solution.steps, solution.text, len(solution.actions)) == (0, "3\n0\n0\n", 0)


def test_a_solution_cannot_be_changed():
    solution = dummy_snake.solve(BOARD)
    with pytest.raises(dataclasses.FrozenInstanceError):
        solution.steps = 1
    with pytest.raises(ValueError, match="read-only"):
        solution.actions[0] = 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "give a board, a level"),
        ({"board": BOARD, "size": 6}, "one or the other"),
        ({"board": "6 1 9 9"}, "board: "),
        ({"level": -1}, "level must be"),
        ({"level": 1.5}, "level: "),
        ({"level": 0, "time_limit": -1}, "time limit"),
        ({"level": 0, "time_limit": float("nan")}, "time limit"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        dummy_snake.solve(**arguments)
