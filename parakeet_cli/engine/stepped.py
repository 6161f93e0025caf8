"""The stream of a cache-aware model, which takes 160 ms at a time and ends utterances itself."""

import numpy as np

from parakeet_cli.decode.greedy import greedy
from parakeet_cli.decode.hotwords import Hotwords
from parakeet_cli.decode.words import assemble
from parakeet_cli.engine.batcher import Stats
from parakeet_cli.errors import ModelError
from parakeet_cli.events import Event
from parakeet_cli.models.features import POWER_FLOOR, MelStream
from parakeet_cli.models.interface import Arrays, Decode, State, StepModel, Token
from parakeet_cli.transcript.timeline import Origin, Timeline
from parakeet_cli.units import FRAME_SAMPLES, HOPS_PER_FRAME, Floats
from parakeet_cli.windows.levels import SECOND_FRAMES, LevelHistory, measure

OLD_HOPS, NEW_HOPS = 9, 16
_STEP_SAMPLES = NEW_HOPS // HOPS_PER_FRAME * FRAME_SAMPLES
_FLUSH_STEPS = 4  # one to fill the last step, and three to push its words out
_WORD_FRAMES = 10  # a word with no new token for this long is complete


class SteppedStream:
    def __init__(
        self, model: StepModel, hotwords: Hotwords | None, stats: Stats, origin: Origin, eou: bool, language: str | None
    ) -> None:
        self._model, self._hotwords, self._stats, self._eou = model, hotwords, stats, eou
        self._language = language
        pieces = model.vocabulary.pieces
        self._resets = frozenset(token for token, piece in enumerate(pieces) if piece in ("<EOU>", "<EOB>"))
        self._mel, self._history = MelStream(model.encoder.bands), LevelHistory()
        self._timeline = Timeline(origin, None)
        self._features = np.full((OLD_HOPS, model.encoder.bands), np.log(POWER_FLOOR), np.float32)
        self._caches: Arrays | None = None
        self._state = State()
        self._rest = np.zeros(0, np.float32)  # under a frame
        self._frames: list[Floats] = []  # encoded, and not yet decoded
        self._position = 0  # the first of those
        self._word: list[Token] = []
        self._spoken = False
        self._ready: list[Event] = []
        self._ended = self.is_drained = False
        self.error: BaseException | None = None

    def feed(self, samples: Floats) -> None:
        self._rest = np.concatenate([self._rest, samples])
        while len(self._rest) >= FRAME_SAMPLES:
            frame, self._rest, at = self._rest[:FRAME_SAMPLES], self._rest[FRAME_SAMPLES:], self._history.end
            self._history.extend(measure(frame[None]))
            self._timeline.add_levels(at, self._history.levels(range(at, at + 1)))
            self._step(frame)

    def end(self) -> None:
        self._timeline.total_samples = total = self._history.end * FRAME_SAMPLES + len(self._rest)
        self._step(np.pad(self._rest, (0, -total % _STEP_SAMPLES + _FLUSH_STEPS * _STEP_SAMPLES)), last=True)

    def flush(self) -> list[Event]:
        self._end_utterance(self._position)
        return self.poll(0)

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        events, self._ready, self.is_drained = self._ready, [], self._ended
        return events

    def cancel(self) -> None:
        self._ended = True

    def _step(self, samples: Floats, last: bool = False) -> None:
        if self._ended:
            return
        try:
            self._encode(samples)
            self._decode(len(self._frames) if last else 0)
        except ModelError as error:
            self.error = error
        if last or self.error:
            self._ended = True
            self._end_utterance(self._position)
            self._ready += self._timeline.finish(self._position)

    def _encode(self, samples: Floats) -> None:
        with self._stats.timing("features"):
            self._features = np.concatenate([self._features, self._mel.push(samples)])
        while len(self._features) >= OLD_HOPS + NEW_HOPS:
            with self._stats.timing("encoder"):
                frames, self._caches = self._model.encoder.step(self._features[: OLD_HOPS + NEW_HOPS], self._caches)
            self._stats.count("encoded", len(frames))
            self._features = self._features[len(frames) * HOPS_PER_FRAME :]
            self._frames += list(frames)
            # A phrase can be followed only over frames that are there.
            self._decode(len(self._frames) - (SECOND_FRAMES - 1 if self._hotwords else 0))

    def _decode(self, count: int) -> None:
        if count <= 0:
            return
        with self._stats.timing("decoder"):
            request = Decode(np.array(self._frames), range(count), self._state)
            find_phrase = self._hotwords.find_phrase if self._hotwords else None
            tokens, _, self._state = greedy(self._model.transducer, request, find_phrase, self._resets)
        for token in tokens:
            frame = self._position + token.frame
            if token.id in self._resets:
                self._end_utterance(frame + 1)
                continue
            if self._model.vocabulary.texts[token.id].startswith(" "):
                self._end_word()
            self._word.append(token._replace(frame=frame))
        self._frames, self._position = self._frames[count:], self._position + count
        if self._word and self._position - self._word[-1].frame > _WORD_FRAMES:
            self._end_word()
        self._ready += self._timeline.advance(self._word[0].frame if self._word else self._position)

    def _end_word(self) -> None:
        words, self._word = assemble(self._word, self._model.vocabulary), []
        self._spoken |= bool(words)
        self._ready += self._timeline.add([word._replace(language=self._language) for word in words])

    def _end_utterance(self, frame: int) -> None:
        self._end_word()
        if self._spoken and self._eou:
            self._ready.append(self._timeline.end_utterance(frame))
        self._spoken = False
