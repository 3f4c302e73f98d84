import pytest
from support import COMMAND, output_of

from dummy_snake import Ending, Score, score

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
