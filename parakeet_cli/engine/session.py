"""A session takes a recording's audio in blocks, and returns its events.

It has a stream for each channel, and passes their words through speaker labelling, replacements and segmenting. Live
audio is fed to one by `engine/live.py`, and a file by `engine/transcription.py`.
"""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.file_eou import FileEouStream
from parakeet_cli.engine.journal import Journal
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.stream import ChannelStream, EncodingHook, WindowedStream
from parakeet_cli.engine.streaming_model import StreamingModelStream
from parakeet_cli.errors import UsageError
from parakeet_cli.events import Event, Gap, Progress, Words
from parakeet_cli.models.interface import EmbedRequest, SpeakerModel, StreamingModel, answer_to
from parakeet_cli.options import Options
from parakeet_cli.pipeline.encoder import PipelineSettings
from parakeet_cli.pipeline.eou import Endpointer
from parakeet_cli.pipeline.timeline import Origin
from parakeet_cli.speakers.labelling import FileLabeller, LiveLabeller
from parakeet_cli.speakers.pieces import RecentAudio
from parakeet_cli.speakers.turns import TurnPunctuator
from parakeet_cli.transcript.replacements import Replacer, replacements_for
from parakeet_cli.transcript.segments import BySegment, ByWord
from parakeet_cli.units import SAMPLE_RATE, Floats

# Fed between checks of the backlog; smaller arrays cost more in overhead than in arithmetic.
_FEED_SAMPLES = 10 * SAMPLE_RATE
_STOP_SECONDS = 0.3  # for the last speaker embeddings, after Ctrl-C; the program has 0.7 s to end


class Session:
    """The state of one recording. Use it from one thread at a time."""

    def __init__(
        self,
        engine: Engine,
        options: Options,
        *,
        start: float = 0.0,
        channels: Sequence[int | None] = (None,),
        speakers: Sequence[str] = (),
        live: bool = False,
        by_word: bool = False,
        queue: JobQueue | None = None,
        on_encoding: EncodingHook | None = None,
        fixed_wait: float | None = None,
        journal: Journal | None = None,
    ) -> None:
        """Open a stream for each channel, and set up the stages that their events then pass through.

        speakers: a name for each channel, if each is one person's.
        live: cut at every pause, mark the ends of utterances, and go before files at the batcher.
        by_word: return `Words` as soon as they are final, as a live session does, and not only whole segments.
        queue: sessions that share one also share a turn at the batcher, and a limit on the audio that waits.
        fixed_wait: end an utterance after this many seconds of silence, whatever was said.
        """
        if live and options.chunking == "fixed":
            raise UsageError("live speech is always cut at pauses; leave out fixed chunking")
        self.channels = channels
        self._start, self._speakers = start, speakers
        self._samples = 0
        self._reached = [start for _ in channels]
        self._ready: list[Event] = []
        self._ended = self._drained = False

        self._queue = queue or JobQueue(engine.batcher, live)
        self._streams = [
            _open_stream(engine, options, self._queue, Origin(start, channel), live, fixed_wait, journal, on_encoding)
            for channel in channels
        ]

        order = ByWord(channels) if live or by_word else BySegment(channels, options.eou_silence)
        self._order: ByWord | BySegment | FileLabeller = order
        self._labeller: LiveLabeller | None = None
        self._audio = RecentAudio(start, channels) if options.has_speakers and not speakers else None
        replacements = replacements_for(options.replacements, options.spoken_punctuation)
        if self._audio:
            model, names = engine.speaker_models.open(options)
            if isinstance(order, BySegment):
                self._order = FileLabeller(order, self._audio, partial(self._embed, model, journal), names, options)
                replacements = None  # the labeller applies them, once it knows the speakers
            else:
                self._labeller = LiveLabeller(self._audio, model, names, options)
        has_turns = (self._audio or speakers) and isinstance(order, BySegment)
        self._punctuator = TurnPunctuator() if has_turns else None
        self._replacers = [Replacer(replacements, channel) for channel in channels] if replacements else []

    @property
    def position(self) -> float:
        """Return the time on the recording's clock at which the audio so far ends."""
        return round(self._start + self._samples / SAMPLE_RATE, 3)

    @property
    def error(self) -> BaseException | None:
        """Return the model's error, if it failed.

        The session then takes no more audio, and returns the words that it had.
        """
        return next((stream.error for stream in self._streams if stream.error), None)

    def feed(self, block: Floats | Gap) -> list[Event]:
        """Take [samples, channels] at 16 kHz, and return the events that are ready.

        This waits if the workers are behind.
        """
        if isinstance(block, Gap):  # audio that the source has lost
            self._pass_on(block)
            return self._take_ready()
        for at in range(0, len(block), _FEED_SAMPLES):
            if self._ended:
                break
            self._queue.wait_for_room()
            part = block[at : at + _FEED_SAMPLES]
            self._samples += len(part)
            if self._audio:
                self._audio.append(part)
            for column, stream in enumerate(self._streams):
                stream.feed(part[:, column])
            self._collect(0)
        return self._take_ready()

    def end(self) -> None:
        """End the audio without waiting."""
        if not self._ended:
            self._ended = True
            for stream in self._streams:
                if not stream.error:
                    stream.end()

    def flush(self) -> list[Event]:
        """Wait for the words of all the audio so far, because the source has stalled. More audio may follow."""
        if not self._ended and not isinstance(self._order, FileLabeller):  # its text can only come at the end
            for index, stream in enumerate(self._streams):
                self._take(index, stream.flush(), is_last=True)
            self._ready += self._order.finish()
            return self._take_ready(is_stalled=True)
        return self._take_ready()

    def poll(self, timeout: float = 0.0, partials: bool = False) -> list[Event]:
        """Return the events that are ready, waiting up to `timeout` seconds for one."""
        self._collect(timeout, partials)
        return self._take_ready()

    def is_drained(self) -> bool:
        """Return True if the audio has ended and every event has been returned."""
        return self._drained

    def stop(self) -> list[Event]:
        """Abandon the audio that is still to be decoded, and return the words that were held back."""
        if not self._drained:
            self._ended = self._drained = True
            for index, stream in enumerate(self._streams):
                stream.cancel()
                self._take(index, [], is_last=True)
            order = self._order
            self._ready += order.finish(_STOP_SECONDS) if isinstance(order, FileLabeller) else order.finish()
        return self._take_ready()

    def close(self) -> None:
        """Abandon the unfinished work."""
        self._ended = self._drained = True
        for stream in self._streams:
            stream.cancel()
        if isinstance(self._order, FileLabeller):
            self._order.cancel()

    def _embed(self, model: SpeakerModel, journal: Journal | None, samples: Floats) -> Future[Floats]:
        work = answer_to(EmbedRequest(model, samples))
        work = journal.embedding(samples, work) if journal else work
        return self._queue.submit(work, len(samples) / SAMPLE_RATE).future

    def _collect(self, timeout: float, partials: bool = False) -> None:
        if self._drained:
            return
        for index, stream in enumerate(self._streams):
            self._take(index, stream.poll(timeout, partials), stream.is_drained)
        if self.error:
            self.end()
        if self._ended and all(stream.is_drained for stream in self._streams):
            self._drained = True
            self._ready += self._order.finish()

    def _take(self, index: int, events: list[Event], is_last: bool) -> None:
        """Pass one channel's events through speaker labelling and replacements."""
        events = [labelled for event in events for labelled in self._labelled(index, event)]
        if self._replacers:
            events = [replaced for event in events for replaced in self._replacers[index].push(event)]
            events += self._replacers[index].finish() if is_last else []
        for event in events:
            if isinstance(event, Progress):
                self._reached[index] = event.time
                event = Progress(min(self._reached))
                if self._labeller and self._audio:
                    self._audio.forget_before(event.time)
            self._pass_on(event)

    def _labelled(self, index: int, event: Event) -> Sequence[Event]:
        if isinstance(event, Words) and self._speakers:
            return [replace(event, words=tuple(replace(word, speaker=self._speakers[index]) for word in event.words))]
        return self._labeller.label(event) if isinstance(event, Words) and self._labeller else [event]

    def _pass_on(self, event: Event) -> None:
        self._ready += self._order.push(event)

    def _take_ready(self, is_stalled: bool = False) -> list[Event]:
        events, self._ready = self._ready, []
        if self._punctuator:
            events = [whole for event in events for whole in self._punctuator.push(event)]
            events += self._punctuator.finish() if self._drained or is_stalled else []
        return events


def _open_stream(
    engine: Engine,
    options: Options,
    queue: JobQueue,
    origin: Origin,
    live: bool,
    fixed_wait: float | None,
    journal: Journal | None,
    on_encoding: EncodingHook | None,
) -> ChannelStream:
    options = replace(options, language=engine.language_for(options))
    hotwords = engine.hotwords_for(options)
    if isinstance(engine.model, StreamingModel):
        return StreamingModelStream(engine.model, hotwords, engine.stats, origin, live or options.eou, options.language)
    windowed = partial(
        WindowedStream, PipelineSettings(engine.model, options, hotwords), queue, engine.stats, origin, journal
    )
    endpointer = Endpointer(options.eou_silence, fixed_wait)
    if options.eou and not live:
        return FileEouStream(windowed(None, on_encoding), windowed(endpointer), origin.channel)
    return windowed(endpointer if live else None, on_encoding)
