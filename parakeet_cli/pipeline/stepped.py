"""The stream of a cache-aware model, which takes 160 ms at a time and ends utterances itself."""

import numpy as np

from parakeet_cli.errors import ModelError
from parakeet_cli.events import Event
from parakeet_cli.models.features import POWER_FLOOR, MelStream
from parakeet_cli.models.interface import Arrays, StepModel
from parakeet_cli.pipeline.assembly.timeline import Timeline
from parakeet_cli.pipeline.chunking.buffer import SampleBuffer
from parakeet_cli.pipeline.chunking.levels import LevelHistory, measure
from parakeet_cli.pipeline.decoding.bias import UserBias
from parakeet_cli.pipeline.decoding.greedy import State, Token, greedy
from parakeet_cli.pipeline.decoding.words import assemble
from parakeet_cli.pipeline.stats import Stats
from parakeet_cli.pipeline.stream import Origin
from parakeet_cli.units import FRAME_SAMPLES, HOPS_PER_FRAME, Floats

OLD_HOPS, NEW_HOPS = 9, 16
_STEP_SAMPLES = NEW_HOPS // HOPS_PER_FRAME * FRAME_SAMPLES
_FLUSH_STEPS = 4  # one to fill the last step, and three to push its words out
_WORD_FRAMES = 10  # a word with no new token for this long is complete
_HOTWORD_FRAMES = 12  # a phrase can be followed only over frames that are there


class SteppedStream:
    def __init__(
        self, model: StepModel, bias: UserBias, stats: Stats, origin: Origin, eou: bool, language: str | None
    ) -> None:
        self._model, self._bias, self._stats, self._eou = model, bias, stats, eou
        self._language = language
        pieces = model.vocabulary.pieces
        self._resets = frozenset(token for token, piece in enumerate(pieces) if piece in ("<EOU>", "<EOB>"))
        self._mel, self._history, self._timeline = (
            MelStream(model.encoder.bands),
            LevelHistory(),
            Timeline(origin, None),
        )
        self._features = np.full((OLD_HOPS, model.encoder.bands), np.log(POWER_FLOOR), np.float32)
        self._caches: Arrays | None = None
        self._state = State()
        self._buffer = SampleBuffer()
        self._frames: list[Floats] = []  # encoded, and not yet decoded
        self._position = 0  # the first of those
        self._word: list[Token] = []
        self._spoken = False
        self._ready: list[Event] = []
        self._ended = False
        self.error: BaseException | None = None

    def feed(self, samples: Floats) -> None:
        self._buffer.append(samples)
        frames = self._buffer.new_frames()
        for frame, row in zip(frames, measure(frames), strict=True):
            self._history.append(row)
            end = self._history.end
            self._timeline.gaps.add_levels(end - 1, self._history.levels(end - 1, end))
            self._step(frame)
        self._buffer.forget_before(self._buffer.frames)

    def end(self) -> None:
        total, rest = self._buffer.total_samples, self._buffer.cut(range(self._buffer.frames, self._buffer.frames + 1))
        self._timeline.end_at(total)
        self._step(np.pad(rest, (0, -total % _STEP_SAMPLES + _FLUSH_STEPS * _STEP_SAMPLES)), last=True)

    def poll(self, timeout: float, partials: bool = False) -> list[Event]:
        events, self._ready = self._ready, []
        return events

    def cancel(self) -> None:
        self._ended = True

    def is_drained(self) -> bool:
        return self._ended and not self._ready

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
            self._decode(len(self._frames) - (_HOTWORD_FRAMES if self._bias.hotwords else 0))

    def _decode(self, count: int) -> None:
        if count <= 0:
            return
        with self._stats.timing("decoder"):
            frames, transducer = np.array(self._frames), self._model.transducer
            tokens, self._state = greedy(transducer, frames, range(count), self._state, self._bias, self._resets)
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
