"""The error that users see without a traceback, and help with their spelling."""

import difflib
from collections.abc import Iterable


class PlayfieldError(Exception):
    """A problem with the user's input or surroundings. The message names the cause and, if it can, the fix."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error about `word`: the nearest choice, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else "There are none."
