"""Finding the speakers of a finished transcript, from its recording and without transcribing again."""

from collections import deque
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace

import numpy as np

from parakeet_cli.audio.recording import Recording
from parakeet_cli.engine.speakers import SpeakerModels
from parakeet_cli.errors import InputError
from parakeet_cli.events import Segment, Transcript
from parakeet_cli.options import Options
from parakeet_cli.speakers.labelling import TAIL_SECONDS, FileLabeller
from parakeet_cli.speakers.pieces import RecentAudio
from parakeet_cli.speakers.turns import TurnPunctuator
from parakeet_cli.transcript.segments import BySegment
from parakeet_cli.units import SAMPLE_RATE, Floats, clock


def with_speakers(transcript: Transcript, recording: Recording, models: SpeakerModels, options: Options) -> Transcript:
    """Return the transcript with new speakers. If it has channels, the recording must be split into them."""
    with closing(recording):
        if not {segment.channel for segment in transcript.segments} <= set(recording.channels):
            raise InputError("the transcript has other channels than its recording; transcribe it again")
        model, names = models.open(options)

        def embed(samples: Floats) -> Future[Floats]:
            done: Future[Floats] = Future()
            done.set_result(model.embed([samples])[0])
            return done

        audio = RecentAudio(recording.start, recording.channels)
        labeller = FileLabeller(BySegment(recording.channels, 0), audio, embed, names, options)
        waiting = deque(transcript.segments)
        position = recording.start
        for block in recording.blocks:
            if isinstance(block, np.ndarray) and waiting:
                audio.append(block)
                position += len(block) / SAMPLE_RATE
                while waiting and waiting[0].end + TAIL_SECONDS <= position:
                    labeller.hold([waiting.popleft()])
                audio.forget_before(waiting[0].start if waiting else position)
    if waiting and waiting[-1].start > position:
        raise InputError(f"the recording ends at {clock(position)}, before the transcript does; check the pair")
    labeller.hold(waiting)

    punctuator = TurnPunctuator()
    events = [whole for event in labeller.finish() for whole in punctuator.push(event)] + punctuator.finish()
    return replace(transcript, segments=tuple(event for event in events if isinstance(event, Segment)))
