"""Loading a model, and transcribing, aligning and streaming with it."""

import io
import os
import weakref
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import fields, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, Self, cast

from numpy.typing import ArrayLike

from parakeet_cli.align import Transcribed, align, read_text, transcribed_with_frames
from parakeet_cli.api.stream import Stream
from parakeet_cli.audio.decode.track import MAX_CHANNELS
from parakeet_cli.audio.recording import Recording, from_array, open_conversation, open_recording
from parakeet_cli.engine.diarization import with_speakers
from parakeet_cli.engine.loading import Engine, load_engine, prepare_model
from parakeet_cli.engine.session import Session
from parakeet_cli.engine.speakers import SpeakerModels
from parakeet_cli.engine.transcription import OnProgress, Transcription, transcribe_all
from parakeet_cli.errors import InputError, ParakeetError, UsageError
from parakeet_cli.events import Event, Gap, RecordingId, Segment, Transcript
from parakeet_cli.options import Backend, DeviceName, ModelChoice, Options, Precision, Selection, Tidying
from parakeet_cli.system.identity import identify
from parakeet_cli.system.parallel import usable_cores
from parakeet_cli.system.paths import is_stream
from parakeet_cli.transcript.tidying import Tidier
from parakeet_cli.units import SAMPLE_RATE

Audio = str | os.PathLike[str] | bytes | BinaryIO | ArrayLike | tuple[ArrayLike, int]


class Segments(Iterator[Segment]):
    """Yields each segment when it is ready. An error is raised after the last segment that could be made."""

    def __init__(self, transcription: Transcription) -> None:
        self._transcription = transcription
        self._is_open = self._is_closed = self._has_ended = False
        weakref.finalize(self, transcription.close)  # so that a dropped iterator stops its work

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """Return the gaps so far."""
        return tuple(loss for loss in self._transcription.losses.all if isinstance(loss, Gap))

    def __next__(self) -> Segment:
        if self._is_closed:
            raise StopIteration
        if not self._is_open:
            self._is_open = True
            self._transcription.log_notice()
        for event in self._transcription:
            if isinstance(event, Segment):
                return event
        self._has_ended = True
        self.close()
        self._transcription.whole_transcript()  # raises its error, if it has one
        raise StopIteration

    def transcript(self) -> Transcript:
        """Wait for the remaining segments, and return the whole transcript."""
        for _ in self:
            pass
        if not self._has_ended:
            raise UsageError("this transcription was closed before its end; start it again")
        return self._transcription.whole_transcript()

    def close(self) -> None:
        """Abandon the remaining segments."""
        self._is_closed = True
        self._transcription.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Model:
    """A loaded model, from `load`. Several threads may use one at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine: Engine | None = engine

    def transcribe(
        self, audio: Audio, options: Options | None = None, *, rate: int = SAMPLE_RATE, **keywords: Any
    ) -> Transcript:
        """Transcribe a path, bytes, an open file, or an array sampled at `rate`. See `segments` for keywords."""
        with self.segments(audio, options, rate=rate, **keywords) as segments:
            return segments.transcript()

    def transcribe_many(
        self,
        audios: Iterable[Audio],
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        progress: Callable[[int, float, float | None], object] | None = None,
        **keywords: Any,
    ) -> Iterator[Transcript | ParakeetError]:
        """Yield a transcript or an error for each input, in order.

        The inputs share the workers, and batches on a GPU.
        """
        if isinstance(audios, str | bytes | os.PathLike) or not isinstance(audios, Iterable):
            raise UsageError("give a list of recordings, or call transcribe for one")
        engine = self._open()
        tidying = _take_tidying(keywords)
        selection, merged = _settings(options, keywords)  # a wrong option is raised now, and not at the first result
        openers = (partial(open_audio, audio, rate, selection) for audio in audios)

        def results() -> Iterator[Transcript | ParakeetError]:
            with closing(transcribe_all(engine, merged, openers)) as transcriptions:
                for index, transcription in enumerate(transcriptions):
                    transcription.on_progress = partial(progress, index) if progress else None
                    transcription.tidier = Tidier(tidying)
                    transcription.log_notice()
                    try:
                        yield transcription.whole_transcript()
                    except ParakeetError as error:
                        yield error

        return results()

    def segments(
        self,
        audio: Audio,
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        start: float = 0.0,
        end: float | None = None,
        track: int | None = None,
        channel: int | None = None,
        split_channels: bool = False,
        conversation: bool = False,
        progress: OnProgress | None = None,
        **keywords: Any,
    ) -> Segments:
        """Return an iterator over the segments, as they become ready.

        Any field of `Options` may be given as a keyword, and so may `clean`, `digits`, `digits_from` and `rename`.
        With `conversation`, the audio is a list of paths, one for each speaker.
        """
        keywords |= {"start": start, "end": end, "track": track, "channel": channel, "split_channels": split_channels}
        tidying = _take_tidying(keywords)
        selection, options = _settings(options, keywords)
        opener = partial(_open_sides, audio, selection) if conversation else partial(open_audio, audio, rate, selection)
        transcription = Transcription(self._open(), options, opener)
        transcription.tidier = Tidier(tidying)
        transcription.on_progress = progress
        return Segments(transcription)

    def align(
        self,
        audio: Audio | Transcript,
        text: str | os.PathLike[str],
        options: Options | None = None,
        *,
        rate: int = SAMPLE_RATE,
        lines: bool = False,
        progress: OnProgress | None = None,
        **keywords: Any,
    ) -> Transcript:
        """Give a text the times of the audio.

        A `str` is the text itself, and a `Path` is a txt, md, docx or subtitle file.
        """
        if not isinstance(text, str | os.PathLike):
            raise UsageError(f"the text must be a str or a Path, not {text!r:.40}")
        known = read_text(text if isinstance(text, str) else Path(text))
        selection, options = _settings(options, keywords)
        if isinstance(audio, Transcript):
            return align(known, Transcribed(audio), lines).transcript
        opener = partial(open_audio, audio, rate, selection)
        with transcribed_with_frames(self._open(), options, opener, progress, known.needs_frames) as transcribed:
            transcript = align(known, transcribed, lines).transcript
        if transcribed.damage:
            transcribed.damage.transcript = transcript
            raise transcribed.damage
        return transcript

    def stream(
        self,
        options: Options | None = None,
        *,
        live: bool = False,
        rate: int = SAMPLE_RATE,
        channels: int = 1,
        **keywords: Any,
    ) -> Stream:
        """Open a stream. A `live` one returns words at each pause, with partial results and ends of utterances."""
        tidier = Tidier(_take_tidying(keywords))
        session = Session(self._open(), _merged(options, keywords), live=live, by_word=True)
        return Stream(session, live, rate, channels, tidier)

    def stream_async(
        self, blocks: AsyncIterable[ArrayLike | bytes], options: Options | None = None, **keywords: Any
    ) -> AsyncGenerator[Event, None]:
        """Feed an asyncio source of blocks to a `stream` with these keywords, and yield its events."""
        from parakeet_cli.api.asynchronous import events_of

        return events_of(self.stream(options, **keywords), blocks)

    def close(self) -> None:
        """Stop the unfinished work, and free the model's threads and memory."""
        engine, self._engine = self._engine, None
        if engine:
            engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> Engine:
        if not self._engine:
            raise UsageError("this model is closed; load it again")
        return self._engine


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    precision: Precision = "int8",
    threads: int | None = None,
    device: DeviceName = "cpu",
    low_latency: bool = False,
    backend: Backend | None = None,
) -> Model:
    """Load a model by name, folder or `owner/repo`, downloading and building it on first use.

    With `low_latency`, all threads work on one window at a time, which suits live or short audio.
    """
    choice = ModelChoice(None if model is None else os.fspath(model), precision, threads, device, backend)
    return Model(load_engine(prepare_model(choice), live=low_latency))


def add_speakers(
    transcript: Transcript, audio: Audio, options: Options | None = None, *, rate: int = SAMPLE_RATE, **keywords: Any
) -> Transcript:
    """Return the transcript with the speakers that are found in its audio. Only the speaker model is loaded."""
    if not isinstance(transcript, Transcript):
        raise UsageError(f"the first argument must be a Transcript, not {transcript!r:.40}")
    has_channels = any(segment.channel for segment in transcript.segments)
    selection, options = _settings(options, {"split_channels": has_channels} | keywords)
    return with_speakers(transcript, open_audio(audio, rate, selection), SpeakerModels(usable_cores()), options)


def _take_tidying(keywords: dict[str, Any]) -> Tidying:
    """Remove the keywords for tidying, and return them."""
    return Tidying(**{field.name: keywords.pop(field.name) for field in fields(Tidying) if field.name in keywords})


def _settings(options: Options | None, keywords: dict[str, Any]) -> tuple[Selection, Options]:
    names = {field.name for field in fields(Selection)}
    selection = Selection(**{name: value for name, value in keywords.items() if name in names and value is not None})
    return selection, _merged(options, {name: value for name, value in keywords.items() if name not in names})


def _merged(options: Options | None, keywords: dict[str, Any]) -> Options:
    if not isinstance(options, Options | None):
        raise UsageError(f"the second argument must be Options, not {options!r}; give others by name, as in rate=8000")
    known = [field.name for field in fields(Options)]
    if unknown := [name for name in keywords if name not in known]:
        raise UsageError(f"there is no option {unknown[0]!r}; the options are {', '.join(known)}")
    return replace(options or Options(), **keywords)


def _open_sides(sides: Any, selection: Selection) -> Recording:
    are_paths = isinstance(sides, list | tuple) and all(isinstance(side, str | os.PathLike) for side in sides)
    if not are_paths or not 2 <= len(sides) <= MAX_CHANNELS or selection.split_channels or selection.split_tracks:
        raise UsageError(f"`conversation` takes 2 to {MAX_CHANNELS} paths, one for each person, and splits none")
    return open_conversation(list(map(Path, sides)), selection, list(map(os.fspath, sides)))


def open_audio(audio: Audio, rate: float, selection: Selection) -> Recording:
    if isinstance(audio, str | os.PathLike):
        file = identify(path) if os.path.isfile(path := Path(audio)) and not is_stream(path) else None
        ids = (RecordingId(str(path), file.size, file.sha256),) if file else ()
        return replace(open_recording(path, selection), ids=ids)
    if isinstance(audio, bytes | bytearray | memoryview):
        return open_recording(io.BytesIO(audio), selection)
    if isinstance(audio, io.TextIOBase):
        raise InputError("the file is open as text; open it with mode 'rb'")
    if hasattr(audio, "read"):
        return open_recording(cast(BinaryIO, audio), selection)
    if isinstance(audio, list | tuple) and len(audio) and all(isinstance(side, str | os.PathLike) for side in audio):
        raise InputError("these are several recordings; give them to transcribe_many, or give conversation=True")
    samples: Any = audio
    if isinstance(audio, tuple) and len(samples) == 2 and hasattr(samples[0], "__len__"):  # from soundfile.read
        samples, rate = samples
    if not isinstance(rate, Real) or not float(rate).is_integer():
        raise InputError(f"the sample rate must be a whole number of Hz, not {rate!r:.40}")
    return from_array(samples, int(rate), selection)
