"""The stream of a cache-aware streaming model, which takes 160 ms at a time and emits its own EOU tokens."""

import numpy as np

from parakeet_cli.engine.batcher import Stats
from parakeet_cli.errors import ModelError
from parakeet_cli.events import Event
from parakeet_cli.models.features import POWER_FLOOR, MelStream
from parakeet_cli.models.interface import Arrays, DecodeRequest, DecoderState, StreamingModel, Token
from parakeet_cli.pipeline.hotwords import Hotwords
from parakeet_cli.pipeline.levels import SECOND_FRAMES, LevelHistory, measure
from parakeet_cli.pipeline.tdt import greedy_decode
from parakeet_cli.pipeline.timeline import Origin, Timeline
from parakeet_cli.pipeline.words import words_from_tokens
from parakeet_cli.units import FRAME_SAMPLES, HOPS_PER_FRAME, Floats

OLD_HOPS, NEW_HOPS = 9, 16
_STEP_SAMPLES = NEW_HOPS // HOPS_PER_FRAME * FRAME_SAMPLES
_FLUSH_STEPS = 4  # one to fill the last step, and three to push its words out
_WORD_FRAMES = 10  # a word with no new token for this long is complete


class StreamingModelStream:
    def __init__(
        self,
        model: StreamingModel,
        hotwords: Hotwords | None,
        stats: Stats,
        origin: Origin,
        eou: bool,
        language: str | None,
    ) -> None:
        self._model, self._hotwords, self._stats, self._eou = model, hotwords, stats, eou
        self._language = language
        pieces = model.vocabulary.pieces
        self._eou_tokens = frozenset(token for token, piece in enumerate(pieces) if piece in ("<EOU>", "<EOB>"))
        self._mel = MelStream(model.encoder.bands)
        self._history = LevelHistory()
        self._timeline = Timeline(origin, None, model.vocabulary.letters)
        self._features = np.full((OLD_HOPS, model.encoder.bands), np.log(POWER_FLOOR), np.float32)
        self._caches: Arrays | None = None
        self._state = DecoderState()
        self._leftover = np.zeros(0, np.float32)  # less than a frame
        self._frames: list[Floats] = []  # encoded, and not yet decoded
        self._position = 0  # the position of the first of those frames
        self._word_tokens: list[Token] = []
        self._is_in_utterance = False
        self._ready: list[Event] = []
        self._ended = self.is_drained = False
        self.error: BaseException | None = None

    def feed(self, samples: Floats) -> None:
        self._leftover = np.concatenate([self._leftover, samples])
        while len(self._leftover) >= FRAME_SAMPLES:
            frame, self._leftover, at = (
                self._leftover[:FRAME_SAMPLES],
                self._leftover[FRAME_SAMPLES:],
                self._history.end,
            )
            self._history.extend(measure(frame[None]))
            self._timeline.gap_finder.add_levels(at, self._history.levels(range(at, at + 1)))
            self._step(frame)

    def end(self) -> None:
        self._timeline.total_samples = total = self._history.end * FRAME_SAMPLES + len(self._leftover)
        self._step(np.pad(self._leftover, (0, -total % _STEP_SAMPLES + _FLUSH_STEPS * _STEP_SAMPLES)), last=True)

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
            request = DecodeRequest(np.array(self._frames), range(count), self._state)
            find_hotword = self._hotwords.find_phrase if self._hotwords else None
            tokens, _, self._state = greedy_decode(self._model.transducer, request, find_hotword, self._eou_tokens)
        for token in tokens:
            frame = self._position + token.frame
            if token.id in self._eou_tokens:
                self._end_utterance(frame + 1)
                continue
            if self._model.vocabulary.texts[token.id].startswith(" "):
                self._end_word()
            self._word_tokens.append(token._replace(frame=frame))
        self._frames, self._position = self._frames[count:], self._position + count
        if self._word_tokens and self._position - self._word_tokens[-1].frame > _WORD_FRAMES:
            self._end_word()
        self._ready += self._timeline.advance(self._word_tokens[0].frame if self._word_tokens else self._position)

    def _end_word(self) -> None:
        words, self._word_tokens = words_from_tokens(self._word_tokens, self._model.vocabulary), []
        self._is_in_utterance |= bool(words)
        words = [word._replace(language=self._language) for word in words]
        self._ready += self._timeline.add_words(self._hotwords.respelt(words) if self._hotwords else words)

    def _end_utterance(self, frame: int) -> None:
        self._end_word()
        if self._is_in_utterance and self._eou:
            self._ready.append(self._timeline.end_utterance(frame))
        self._is_in_utterance = False
