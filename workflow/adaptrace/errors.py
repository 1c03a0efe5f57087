"""The one error that users see without a traceback, and helpers for wording it and summaries."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input or configuration. The message says where, what was found and what to do."""


class MismatchError(UserError):
    """Files that are sound in themselves do not use the same names."""


def examples(values: Iterable[object], limit: int = 5) -> str:
    """The first few values, and how many more there are."""
    listed = [str(value) for value in values]
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest if listed else "none"


def suggestion(word: object, choices: Iterable[str]) -> str:
    """A sentence offering the closest choice or, failing that, listing the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(str(word).casefold(), by_folded, n=1)
    if close:
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {examples(by_folded.values(), 20)}."


def tally(values: Iterable[object]) -> str:
    """How often each value occurs, the commonest first."""
    return examples((f"{value} {count:,}" for value, count in Counter(values).most_common()), 20)


def summary_text(lines: Iterable[str], cautions: Iterable[str] = ()) -> str:
    """A step's findings, then its cautions, a line each."""
    return "\n".join([*lines, *(f"Caution: {caution}" for caution in cautions)]) + "\n"
