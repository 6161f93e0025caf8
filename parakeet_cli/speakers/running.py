"""Labelling words as they come. A label that has been given is never taken back."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from parakeet_cli.events import Word, Words
from parakeet_cli.models.interface import VoiceModel
from parakeet_cli.options import Options
from parakeet_cli.speakers.clusters import MIN_PIECE_SECONDS, unit
from parakeet_cli.speakers.names import Names
from parakeet_cli.speakers.pieces import Piece, RecentAudio, cut, is_boundary, seconds_of
from parakeet_cli.units import Floats

# A piece whose cosine with every speaker is under this is a new one. A short piece is less like even its own speaker.
_STRANGER_SECONDS, _STRANGER_COSINES = (MIN_PIECE_SECONDS, 1.5), (0.2, 0.33)
_TELLING_SECONDS = 0.5  # a shorter piece says nothing of a voice
_LOYALTY, _BOUNDARY_LOYALTY = 0.2, 0.05  # added to the cosine of the one who was speaking


class RunningLabeller:
    def __init__(self, audio: RecentAudio, model: VoiceModel, names: Names, options: Options) -> None:
        self._audio, self._model, self._names = audio, model, names
        self._most = options.num_speakers or options.max_speakers
        self._sums: list[Floats] = []  # of each speaker's embeddings, weighted by duration
        self._last: Word | None = None
        self._speaker = 0

    def label(self, event: Words) -> list[Words]:
        """One for each speaker in turn. A piece is embedded at once, so that it does not wait behind a window."""
        words = [word for piece in cut(event.words) for word in self._labelled(piece, event.channel)]
        return [Words(tuple(run), event.channel) for _, run in groupby(words, key=lambda word: word.speaker)]

    def _labelled(self, piece: Piece, channel: int | None) -> list[Word]:
        goes_on = self._last is not None and not is_boundary(self._last, piece[0])
        if self._last and goes_on and seconds_of(piece) < MIN_PIECE_SECONDS:
            name = self._last.speaker
        else:
            (embedding,) = self._model.embed([self._audio.of(piece, channel)])
            self._speaker = self._choose(embedding, seconds_of(piece), goes_on)
            name = self._names.of(self._speaker, unit(self._sums[self._speaker]))
        words = [replace(word, speaker=name) for word in piece]
        self._last = words[-1]
        return words

    def _choose(self, embedding: Floats, seconds: float, goes_on: bool) -> int:
        scores = np.array([(unit(total) * embedding).sum() for total in self._sums])
        scores[self._speaker : self._speaker + 1] += _LOYALTY if goes_on else _BOUNDARY_LOYALTY
        may_be_new = seconds >= MIN_PIECE_SECONDS and len(scores) != self._most
        if not len(scores) or (may_be_new and scores.max() < np.interp(seconds, _STRANGER_SECONDS, _STRANGER_COSINES)):
            self._sums.append(embedding * np.float32(seconds))
            return len(scores)
        if seconds >= _TELLING_SECONDS:
            self._sums[scores.argmax()] += embedding * np.float32(seconds)
        return int(scores.argmax())
