"""Keeps a token out of what Gymnasium prints and stores."""

import os

PLACEHOLDER = "<hidden token>"


class Token(str):
    """A server's token or its file, which reads `<hidden token>` wherever it is printed or stored
    as JSON. Copies and pickles keep the secret, so that they can connect.
    """

    secret: str | os.PathLike[str]

    def __new__(cls, secret: str | os.PathLike[str]) -> "Token":
        token = super().__new__(cls, PLACEHOLDER)
        token.secret = secret.secret if isinstance(secret, Token) else secret
        return token


def check_token(token: object) -> str | os.PathLike[str] | None:
    """The token's text or file. A refusal is a `ValueError`, because `gymnasium.make` adds all its
    arguments to the message of a `TypeError`.
    """
    secret = token.secret if isinstance(token, Token) else token
    # That is all that a spec keeps of a token in JSON.
    if secret is None or (isinstance(secret, str) and secret == PLACEHOLDER):
        return None
    if isinstance(secret, os.PathLike) or (isinstance(token, Token) and isinstance(secret, str)):
        return secret
    raise ValueError(
        "token must be dummy_snake.Token(text) or the pathlib.Path of its file, since Gymnasium "
        "would show anything else in specs and errors; or set DUMMY_SNAKE_TOKEN"
    )
