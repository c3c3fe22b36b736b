"""Mistakes in what the package is asked for."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class Error(Exception):
    """A file, name or value that cannot be used. The message names the cause."""


class UnknownName(Error, KeyError):
    """Also a KeyError, as mappings must raise."""

    def __str__(self) -> str:
        return str(self.args[0])


def unknown(owner: object, kind: str, name: object, known: Iterable[str]) -> UnknownName:
    names = list(known)
    close = get_close_matches(str(name).lower(), names, n=1)
    guess = f"; did you mean {close[0]!r}?" if close else "."
    return UnknownName(f"{owner} has no {kind} {name!r}{guess} It has {', '.join(names) or 'none'}")


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in list(choices):
        raise Error(f"{option} must be one of {', '.join(choices)}, not {value!r}")
