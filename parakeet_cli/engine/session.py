"""The one way to transcribe: a recording's audio in, finished events out."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from parakeet_cli.engine.batcher import JobQueue
from parakeet_cli.engine.journal import Journal
from parakeet_cli.engine.loading import Engine
from parakeet_cli.engine.streams import Tap
from parakeet_cli.errors import UsageError
from parakeet_cli.events import Event, Gap, Progress, Words
from parakeet_cli.models.interface import Embed, VoiceModel, answer_to
from parakeet_cli.options import Options
from parakeet_cli.speakers.pieces import RecentAudio
from parakeet_cli.speakers.running import RunningLabeller
from parakeet_cli.speakers.whole import WholeLabeller
from parakeet_cli.text.replacements import replacements_for
from parakeet_cli.transcript.replacing import Replacer
from parakeet_cli.transcript.segments import BySegment, ByWord
from parakeet_cli.transcript.timeline import Origin
from parakeet_cli.units import SAMPLE_RATE, Floats

_FEED_SAMPLES = 10 * SAMPLE_RATE  # between looks at the backlog; smaller arrays cost more than their arithmetic
_STOP_SECONDS = 0.3  # for the last speaker embeddings, after Ctrl-C; the program has 0.7 s to end


class Session:
    """Use it from one thread at a time.

    A `live` session answers at each pause, before files. It and a session `by_word` give `Words` as well as segments.
    Sessions that share a `queue` share one turn at the batcher, and one backlog. `speakers` name the channels.
    A `fixed_wait` of silence, in seconds, ends an utterance whatever was said.
    """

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
        tap: Tap | None = None,
        fixed_wait: float | None = None,
        journal: Journal | None = None,
    ) -> None:
        if live and options.chunking == "fixed":
            raise UsageError("live speech is always cut at pauses; leave out fixed chunking")
        self.channels = channels
        self._queue = queue or JobQueue(engine.batcher, live)
        self._streams = [
            engine.open(options, self._queue, Origin(start, c), live, tap, fixed_wait, journal) for c in channels
        ]
        order = ByWord(channels) if live or by_word else BySegment(channels, options.eou_silence)
        self._audio = RecentAudio(start, channels) if options.has_speakers and not speakers else None
        self._order: ByWord | BySegment | WholeLabeller = order
        self._labeller: RunningLabeller | None = None
        replacements = replacements_for(options.replacements, options.spoken_punctuation)
        if self._audio:
            model, names = engine.voices.open(options)
            if isinstance(order, BySegment):
                self._order = WholeLabeller(order, self._audio, partial(self._embed, model, journal), names, options)
                replacements = None  # it makes them itself
            else:
                self._labeller = RunningLabeller(self._audio, model, names, options)
        self._start, self._samples, self._speakers = start, 0, speakers
        self._replacers = [Replacer(replacements, channel) for channel in channels] if replacements else []
        self._reached = [start for _ in channels]
        self._ready: list[Event] = []
        self._ended = self._drained = False

    @property
    def position(self) -> float:
        """Where the audio so far ends, on the recording's clock."""
        return round(self._start + self._samples / SAMPLE_RATE, 3)

    @property
    def error(self) -> BaseException | None:
        """What failed in the model. The session then takes no more audio, and drains the words that it had."""
        return next((stream.error for stream in self._streams if stream.error), None)

    def feed(self, block: Floats | Gap) -> list[Event]:
        """Take [samples, channels] at 16 kHz, waiting if the workers are behind. Returns the events that are ready."""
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
        """The source has stalled: wait for the words of all the audio so far. More may follow."""
        if not self._ended and not isinstance(self._order, WholeLabeller):  # whose text can only come at the end
            for index, stream in enumerate(self._streams):
                self._take(index, stream.flush(), is_last=True)
            self._ready += self._order.finish()
        return self._take_ready()

    def poll(self, timeout: float = 0.0, partials: bool = False) -> list[Event]:
        """The events that have become ready, waiting up to `timeout` seconds for work in hand."""
        self._collect(timeout, partials)
        return self._take_ready()

    def is_drained(self) -> bool:
        """Whether the audio has ended and every event has been returned."""
        return self._drained

    def stop(self) -> list[Event]:
        """Abandon the audio that is still to be decoded, and return the words that were held back."""
        if not self._drained:
            self._ended = self._drained = True
            for index, stream in enumerate(self._streams):
                stream.cancel()
                self._take(index, [], is_last=True)
            order = self._order
            self._ready += order.finish(_STOP_SECONDS) if isinstance(order, WholeLabeller) else order.finish()
        return self._take_ready()

    def close(self) -> None:
        """Abandon the work in hand."""
        self._ended = self._drained = True
        for stream in self._streams:
            stream.cancel()
        if isinstance(self._order, WholeLabeller):
            self._order.cancel()

    def _embed(self, model: VoiceModel, journal: Journal | None, samples: Floats) -> Future[Floats]:
        work = answer_to(Embed(model, samples))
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
        """Of one channel."""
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

    def _take_ready(self) -> list[Event]:
        events, self._ready = self._ready, []
        return events
