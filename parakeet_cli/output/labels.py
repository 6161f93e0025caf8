"""What stands before a line of text to say whose it is."""

import re

from parakeet_cli.events import Words


def channel_label(words: Words) -> str:
    """Unless the words have a real name to go by."""
    is_named = words.speaker and not re.fullmatch(r"Speaker \d+", words.speaker)
    return "" if words.channel is None or is_named else f"[{words.channel}] "


class Turns:
    """Gives a speaker's name once, where their turn begins."""

    def __init__(self) -> None:
        self._speaker: str | None = None

    def label(self, words: Words) -> str:
        if words.speaker in (None, self._speaker):
            return ""
        self._speaker = words.speaker
        return f"{words.speaker}: "
