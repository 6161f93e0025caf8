"""Putting a known text on the clock of a transcript: a script word by word, and subtitles cue by cue."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.align.forcing import Forcer
from parakeet_cli.align.retiming import Retimed, retime
from parakeet_cli.align.script import align_script
from parakeet_cli.errors import InputError
from parakeet_cli.events import Transcript, Word
from parakeet_cli.formats.read.scripts import parse_script, read_script
from parakeet_cli.formats.read.subtitles import Subtitles, is_subtitles, read_subtitles


class Text(NamedTuple):
    name: str
    content: Subtitles | list[list[Word]]  # or the words of each line of a script

    @property
    def needs_frames(self) -> bool:
        return not isinstance(self.content, Subtitles)


class Heard(NamedTuple):
    transcript: Transcript
    forcer: Forcer | None = None
    damage: InputError | None = None  # the transcript has all that could be read


class Aligned(NamedTuple):
    transcript: Transcript
    retimed: Retimed | None = None  # of subtitles


def read_text(source: Path | str) -> Text:
    """A `str` is the text itself."""
    if isinstance(source, str):
        return Text("the text", parse_script(source))
    return Text(str(source), read_subtitles(source) if is_subtitles(source) else read_script(source))


def align(text: Text, heard: Heard, lines: bool = False) -> Aligned:
    """With `lines`, each line of a script is one segment."""
    name, content = text
    if not isinstance(content, Subtitles):
        return Aligned(align_script(content, heard.transcript, name, lines, heard.forcer))
    if not (retimed := retime(content, heard.transcript)):
        cause = f"neither the words nor the pauses of {name} fit"
        raise InputError(f"{cause}, so it does not belong to this recording; check the pair")
    if 2 * len(retimed.unplaced) > retimed.spoken:
        cause = f"{len(retimed.unplaced)} of the {retimed.spoken} cues of {name} have no place in this recording"
        raise InputError(f"{cause}; check the pair, or cut the file down to this part")
    absent = set(retimed.unplaced)
    cues = [
        cue._replace(lines=[[replace(word, aligned=index not in absent) for word in line] for line in cue.lines])
        for index, cue in enumerate(content.cues)
    ]
    segments = content._replace(cues=cues).transcript(retimed.times).segments
    return Aligned(replace(heard.transcript, segments=segments, gaps=(), overlaps=()), retimed)
