"""The formats, and the settings that shape them."""

from dataclasses import dataclass
from typing import Literal, get_args

from parakeet_cli.events import Words
from parakeet_cli.options import require_range

Format = Literal["txt", "srt", "vtt", "tsv", "json", "jsonl"]
FORMATS: tuple[str, ...] = get_args(Format)
EOU_MARK = " [EOU]"


@dataclass(frozen=True)
class Style:
    max_line_width: int = 42
    max_lines: int = 2
    max_cue_seconds: float = 7.0
    eou: bool = True  # whether to mark the ends of utterances

    def __post_init__(self) -> None:
        require_range("`max_line_width`", self.max_line_width, 10, 1000)
        require_range("`max_lines`", self.max_lines, 1, 10)
        require_range("`max_cue_seconds`", self.max_cue_seconds, 1, 600)


def label(words: Words) -> str:
    return "" if words.channel is None else f"[{words.channel}] "
