"""Mistakes that the user can mend, each told in one line."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class RadarrecError(ValueError):
    """Bad input. The message names the file or setting, and the remedy."""


class NotApplicable(RadarrecError):
    """The data lacks what a model needs. A study skips such a variant and says so."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> RadarrecError:
    choices = sorted(choices)
    close = get_close_matches(name, choices, n=1, cutoff=0.75)
    remedy = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."
    return RadarrecError(f"Unknown {kind} '{name}'. {remedy}")


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__


def some(names: Iterable[str], limit: int = 3) -> str:
    """The first few names, and how many follow."""
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


@contextmanager
def reading(path: Path, remedy: str = "Replace or remove the file.") -> Iterator[None]:
    """Name the file in whatever a third-party parser raises on it."""
    try:
        yield
    except RadarrecError:
        raise
    except Exception as error:
        cause = one_line(error)[:160].rstrip(".")
        raise RadarrecError(f"{path} cannot be read ({cause}). {remedy}") from error
