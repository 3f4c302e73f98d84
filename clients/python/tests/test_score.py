import numpy as np
import pytest
from support import COMMAND, output_of

from dummy_snake import Ending, Score, score, score_many

GAME = "5\n2\n1 3\n4 2\n1\n3 D\n"


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        (GAME, Score(8, Ending.WALL, 2, 1, None)),
        ("4 0 0", Score(4, Ending.WALL, 1, 0, None)),
        ("4 0 1 0 L", Score(1, Ending.WALL, 1, 0, None)),
        ("2 2 1 2 2 2 3 1 D 2 D 3 D", Score(5, Ending.WALL, 3, 2, 2)),
        ("2 3 1 2 2 2 2 1 3 1 D 2 D 3 D", Score(4, Ending.BODY, 4, 3, 3)),
    ],
)
def test_a_score_says_how_the_game_ended(address, game, expected):
    assert score(game, address=address) == expected


def test_a_game_may_be_bytes_or_a_path(address, tmp_path):
    path = tmp_path / "game.txt"
    path.write_text(GAME, "utf-16", newline="\r\n")
    assert score(path, address=address) == score(path.read_bytes(), address=address) == score(GAME)


@pytest.mark.parametrize(
    ("game", "line"), [("", 1), ("5\n1\n6 1\n0", 3), ("5\n0\n2\n3 D\n3 L", 5), ("5\n0\n1\n3 X", 4)]
)
def test_a_bad_game_is_refused_with_its_line(address, game, line):
    with pytest.raises(ValueError, match=f"line {line}, column .*expected"):
        score(game, address=address)


def test_the_package_carries_the_command(address):
    flags = ["--server", address] if address else []
    assert output_of(COMMAND, "score", *flags, input=GAME) == "8\n"


BOARD = "5 2 1 3 4 2"


@pytest.mark.parametrize(
    ("script", "moves"), [("3 D", "turns"), ("SSSR", "relative"), ("RRRD", "absolute")]
)
def test_a_script_is_scored_on_a_board(address, script, moves):
    assert score(script, board=BOARD, moves=moves, address=address) == score(GAME)


def test_score_takes_one_game_and_names_a_bad_file(address, tmp_path):
    with pytest.raises(ValueError, match="holds 2 games"):
        score(GAME * 2, address=address)
    path = tmp_path / "answered.txt"
    path.write_text(GAME + "8\n")
    with pytest.raises(ValueError, match=r"answered\.txt: line 7, column 1: found `8`"):
        score(path, address=address)


def test_a_file_name_or_a_list_of_actions_is_told_what_to_do():
    with pytest.raises(ValueError, match=r"give a pathlib\.Path"):
        score("game.txt")
    with pytest.raises(TypeError, match="an array with a row a script"):
        score([0, 1], board="4 0", moves="relative")
    with pytest.raises(ValueError, match="one length"):
        score_many("4 0", [[0, 1], [0]], moves="relative")


def test_scripts_may_be_texts_bytes_or_paths(address, tmp_path):
    board, script = tmp_path / "board.txt", tmp_path / "script.txt"
    board.write_text(GAME, "utf-16")
    script.write_text("1\n3 D\n", "utf-16")
    scores = score_many(board, iter(["3 D", b"3 r", script]), address=address)
    assert list(scores) == [score(GAME)] * 3
    assert len(score_many(board, [], address=address)) == 0


def test_a_bad_script_is_masked_and_loses_no_other(address):
    scores = score_many(BOARD, ["3 D", "1,200 D", "0"], address=address)
    assert scores.seconds.tolist() == [8, None, 5]
    assert scores.ending.tolist() == [Ending.WALL, None, Ending.WALL]
    assert scores.length.tolist() == [2, None, 2]
    assert scores.apples_eaten.tolist() == [1, None, 1]
    assert scores.cleared_at.tolist() == [None] * 3
    assert list(scores.errors) == [1]
    with pytest.raises(ValueError, match="thousands separator"):
        scores[-2]


def test_each_game_names_the_text_that_it_came_from(address):
    scores = score_many(None, ["4 0 0 5 0 0", "6 0 0 ans", "7 0 0\n" * 5000], address=address)
    assert scores.source.tolist() == [0, 0, 1] + [2] * 5000
    assert scores.seconds.tolist() == [4, 5, None] + [7] * 5000


@pytest.mark.parametrize(("moves", "letters"), [("relative", "SLR"), ("absolute", "URDL")])
def test_an_array_of_actions_scores_as_its_letters_do(address, moves, letters):
    # Transposed, so not contiguous, and more than one request's worth.
    actions = np.random.default_rng(0).integers(len(letters), size=(8, 120_000)).T
    texts = ["".join(letters[action] for action in row) for row in actions.tolist()]
    scores = score_many(BOARD, actions, moves=moves, address=address)
    expected = score_many(BOARD, texts, moves=moves, threads=1)
    assert not scores.errors
    assert np.array_equal(scores.source, np.arange(len(actions)))
    assert np.array_equal(scores.seconds, expected.seconds)
    assert np.array_equal(scores.length, expected.length)


def test_a_row_with_an_unknown_action_is_masked(address):
    scores = score_many(BOARD, np.array([[0, 3], [0, 0]]), moves="relative", address=address)
    assert scores.seconds.tolist() == [None, 5]
    assert "actions[1]" in scores.errors[0]


@pytest.mark.parametrize(
    ("actions", "moves", "words"),
    [
        (np.array([[256]]), "relative", "no action"),
        (np.array([[-1]]), "relative", "no action"),
        (np.array([[1.5]]), "relative", "integers"),
        (np.array([0, 1]), "relative", "shape"),
        (np.ma.masked_equal([[0, 1]], 1), "relative", "masked"),
        (np.array([[0]]), "turns", "relative"),
    ],
)
def test_an_array_is_never_cast_or_guessed(actions, moves, words):
    with pytest.raises((TypeError, ValueError), match=words):
        score_many(BOARD, actions, moves=moves)


def test_several_lines_of_moves_need_a_choice(address):
    options = {"moves": "absolute", "address": address}
    board, text = "6 4 1 2 3 4 5 6 6 5", "RR\nRRRDDDDRRDL\nDD\n"
    with pytest.raises(ValueError, match=r"ambiguous.*lines="):
        score(text, board=board, **options)
    assert "ambiguous" in score_many(board, text, **options).errors[0]
    assert score(text, board=board, lines="join", **options).seconds == 10
    each = score_many(board, [text, "R"], lines="each", **options)
    assert (each.seconds.tolist(), each.source.tolist()) == ([6, 16, 6, 6], [0, 0, 0, 1])
