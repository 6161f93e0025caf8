"""Giving a known text the times of a recording: a script word by word, and subtitles cue by cue."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.align.forcing import ForcedAligner
from parakeet_cli.align.retiming import Retimed, retime
from parakeet_cli.align.script import align_script
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.transcription import OnProgress, Opener, Transcription
from parakeet_cli.errors import InputError, temporary_files
from parakeet_cli.events import Transcript, Word
from parakeet_cli.formats.read.scripts import parse_script, read_script
from parakeet_cli.formats.read.subtitles import Subtitles, is_subtitles, read_subtitles
from parakeet_cli.models.interface import WindowModel
from parakeet_cli.options import Options


class Text(NamedTuple):
    """A user's script or subtitles, read and ready to be aligned."""

    name: str
    content: Subtitles | list[list[Word]]  # a script is the words of each line

    @property
    def needs_frames(self) -> bool:
        """Return True if forced alignment is used, which needs the encoder's frames."""
        return not isinstance(self.content, Subtitles)


class Transcribed(NamedTuple):
    """What the model made of the recording."""

    transcript: Transcript
    aligner: ForcedAligner | None = None
    damage: InputError | None = None  # if set, the transcript has only what could be read


class Aligned(NamedTuple):
    transcript: Transcript
    retimed: Retimed | None = None  # set for subtitles only


def read_text(source: Path | str) -> Text:
    """Read a script or subtitles from a `Path`. A `str` is the script itself."""
    if isinstance(source, str):
        return Text("the text", parse_script(source))
    return Text(str(source), read_subtitles(source) if is_subtitles(source) else read_script(source))


def align(text: Text, transcribed: Transcribed, lines: bool = False) -> Aligned:
    """Align the text with the transcript. With `lines`, each line of a script becomes one segment."""
    name, content = text
    if not isinstance(content, Subtitles):
        return Aligned(align_script(content, transcribed.transcript, name, lines, transcribed.aligner))
    if not (retimed := retime(content, transcribed.transcript)):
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
    return Aligned(replace(transcribed.transcript, segments=segments, gaps=(), overlaps=()), retimed)


@contextmanager
def transcribed_with_frames(
    engine: Engine, options: Options, opener: Opener, on_progress: OnProgress | None = None, keep_frames: bool = True
) -> Iterator[Transcribed]:
    """Transcribe a recording for `align`. Its encoder frames are kept until the context ends."""
    with ExitStack() as stack:
        aligner = None
        if keep_frames and isinstance(engine.model, WindowModel):
            with temporary_files():
                aligner = stack.enter_context(closing(ForcedAligner(engine.model)))
        with Transcription(engine, options, opener, on_encoding=aligner.keep if aligner else None) as transcription:
            transcription.on_progress = on_progress
            transcription.log_notice()
            if aligner and transcription.recording:
                aligner.start = transcription.recording.start
            transcript = transcription.transcript()
        yield Transcribed(transcript, aligner, transcription.damage)
