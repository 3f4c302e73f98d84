"""Keeps a token out of what Gymnasium prints and stores."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gymnasium.envs.registration import EnvSpec

PLACEHOLDER = "<hidden token>"


class Token(str):
    """A server's token, which reads `<hidden token>` wherever it is printed or written as JSON.

    Copies and pickles keep the secret, so that they can connect.
    """

    secret: str

    def __new__(cls, secret: str) -> "Token":
        token = super().__new__(cls, PLACEHOLDER)
        token.secret = secret.secret if isinstance(secret, Token) else secret
        return token


def hidden(token: str) -> Token | None:
    """A spec that has been through JSON has only the placeholder, which is no token."""
    wrapped = Token(token)
    return None if wrapped.secret == PLACEHOLDER else wrapped


class DiscreetSpec:
    """An env's `spec`, to which `gymnasium.make` assigns all the arguments that it was given."""

    def __get__(self, env: object, owner: type | None = None) -> EnvSpec | None:
        return None if env is None else vars(env).get("spec")

    def __set__(self, env: object, spec: EnvSpec | None) -> None:
        if spec is not None and isinstance(token := spec.kwargs.get("token"), str):
            spec = replace(spec, kwargs={**spec.kwargs, "token": hidden(token)})
        vars(env)["spec"] = spec


@contextmanager
def no_type_errors_beside(token: object) -> Iterator[None]:
    """`gymnasium.make` adds all its arguments to the message of a `TypeError`, and of no other."""
    try:
        yield
    except TypeError as error:
        if token is None:
            raise
        raise ValueError(str(error)) from error
