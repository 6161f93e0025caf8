"""What stands before a line of text to say whose it is."""

from parakeet_cli.events import Words


def channel_label(words: Words) -> str:
    return "" if words.channel is None else f"[{words.channel}] "


class Turns:
    """Gives a speaker's name once, where their turn begins."""

    def __init__(self) -> None:
        self._speaker: str | None = None

    def label(self, words: Words) -> str:
        if words.speaker in (None, self._speaker):
            return ""
        self._speaker = words.speaker
        return f"{words.speaker}: "
