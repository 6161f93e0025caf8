"""Hearing a recording so that a text can be aligned with it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from parakeet_cli.align.forcing import Forcer
from parakeet_cli.engine.files import Begun, Ended, Opener, transcribe_recordings
from parakeet_cli.engine.loaded import Engine
from parakeet_cli.errors import InputError, writing
from parakeet_cli.events import Mark, Progress, Segment, Transcript, transcript_of
from parakeet_cli.models.interface import WindowModel
from parakeet_cli.options import Options

_log = logging.getLogger(__name__)


class Heard(NamedTuple):
    transcript: Transcript
    forcer: Forcer | None = None
    damage: InputError | None = None  # the transcript has all that could be read


@contextmanager
def hearing(
    engine: Engine,
    options: Options,
    opener: Opener,
    progress: Callable[[float, float | None], object] | None = None,
    keep_frames: bool = True,
) -> Iterator[Heard]:
    with writing("the temporary folder"):
        forcer = Forcer(engine.model) if keep_frames and isinstance(engine.model, WindowModel) else None
    events: list[Segment | Mark] = []
    begun = None
    try:
        with closing(transcribe_recordings(engine, options, [opener], forcer.keep if forcer else None)) as steps:
            for _, step in steps:
                if isinstance(step, Begun):
                    begun = step.recording
                    if forcer:
                        forcer.start = begun.start
                    if begun.notice:
                        _log.warning("%s: %s", begun.file or "the audio", begun.notice)
                elif isinstance(step, Segment | Mark):
                    events.append(step)
                elif isinstance(step, Progress) and begun and progress:
                    progress(step.time, begun.duration)
                elif isinstance(step, Ended):
                    end, error = step.end, step.error
        if error and not (begun and isinstance(error, InputError)):
            raise error
        transcript = transcript_of(events, end, engine.name, begun.file if begun else None)
        yield Heard(transcript, forcer, error if isinstance(error, InputError) else None)
    finally:
        if forcer:
            forcer.close()
