"""Labelling a whole recording. Its text is held back, since the speakers are known only at the end."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import Event, Mark, Progress, Segment, Transcript, Word
from parakeet_cli.options import Options
from parakeet_cli.speakers.clusters import MIN_PIECE_SECONDS, Clusters, similarities
from parakeet_cli.speakers.names import Names
from parakeet_cli.speakers.pieces import Piece, RecentAudio, cut, is_boundary, is_possible_change, seconds_of
from parakeet_cli.text.replacements import replacements_for
from parakeet_cli.text.words import key_of
from parakeet_cli.transcript.replacing import replaced_in
from parakeet_cli.transcript.segments import BySegment, by_speaker, in_order
from parakeet_cli.units import Floats

_MIN_SPEAKER_SECONDS = 2.0  # a cluster with less is a cough, or two people at once
_CHANGE_COST, _BREATH_CHANGE_COST, _BOUNDARY_CHANGE_COST = 0.5, 0.2, 0.02  # of a new speaker, in cosine times seconds
# One word says little of its voice. But a turn often follows a question, opens with "Okay", and goes on after a comma.
_WORDING_COST = 0.1
_ACKNOWLEDGEMENTS = ("okay", "ok", "sure", "alright", "right")


class _Job(NamedTuple):
    piece: Piece
    channel: int | None
    future: Future[Floats]
    is_long: bool
    is_short: bool


class _Embedded(NamedTuple):
    piece: Piece
    channel: int | None
    embedding: Floats


class WholeLabeller:
    """Takes the place of `BySegment`, and gives its events with speakers."""

    def __init__(
        self,
        order: BySegment,
        audio: RecentAudio,
        embed: Callable[[Floats], Future[Floats]],
        names: Names,
        options: Options,
    ) -> None:
        self._order, self._audio, self._embed, self._names, self._options = order, audio, embed, names, options
        self._segments: list[Segment] = []
        self._marks: list[Mark] = []
        self._jobs: list[_Job] = []
        self._embedded: list[_Embedded] = []
        self._clusters = Clusters()

    def push(self, event: Event) -> list[Event]:
        self._hold(self._order.push(event))
        if not isinstance(event, Progress):
            return []
        self._audio.forget_before(min(event.time, self._order.held_from))
        self._collect(0)
        return [event]

    def finish(self, timeout: float | None = None) -> list[Event]:
        """Words whose embeddings are not ready within the `timeout` get no speaker."""
        self._hold(self._order.finish())
        self._collect(timeout)
        names = self._name_of_each_word()
        segments: list[Segment] = []
        for segment in self._segments:
            segments += by_speaker(segment, [replace(word, speaker=names.get(id(word))) for word in segment.words])
        whole = Transcript(tuple(sorted(segments, key=lambda s: (s.start, s.channel or 0))), (), 0, "")
        # Only now, since no phrase runs from one speaker to another.
        replacements = replacements_for(self._options.replacements, self._options.spoken_punctuation)
        return in_order((replaced_in(whole, replacements) if replacements else whole).segments, self._marks)

    def cancel(self) -> None:
        for job in self._jobs:
            job.future.cancel()

    def _name_of_each_word(self) -> dict[int, str]:
        """Return the speakers' names, by the `id` of each word. They are numbered in the order in which they speak."""
        if not self._embedded:
            return {}
        if self._clusters.is_empty:
            self._clusters.add(self._embedded[0].embedding, MIN_PIECE_SECONDS)
        exact = self._options.num_speakers
        voices = self._clusters.speakers(_MIN_SPEAKER_SECONDS, exact or self._options.max_speakers, exact or 1)
        speakers: dict[int, int] = {}
        for channel in {item.channel for item in self._embedded}:
            items = [item for item in self._embedded if item.channel == channel]
            words = (id(word) for item in items for word in item.piece)
            speakers.update(zip(words, _speaker_of_each_word(items, voices), strict=True))
        name_of = cache(lambda speaker: self._names.of(speaker, voices[speaker]))
        words = (id(word) for segment in self._segments for word in segment.words)
        return {word: name_of(speakers[word]) for word in words if word in speakers}

    def _hold(self, events: list[Event]) -> None:
        self._marks += [event for event in events if isinstance(event, Mark)]
        segments = [event for event in events if isinstance(event, Segment)]
        self._segments += segments
        for segment in segments:
            # Long pieces tell voices better, and so make the clusters. Short ones more often hold only one voice.
            long, short = (list(cut(segment.words, parts)) for parts in (is_boundary, is_possible_change))
            for piece in [*short, *(piece for piece in long if piece not in short)]:
                future = self._embed(self._audio.of(piece, segment.channel))
                self._jobs.append(_Job(piece, segment.channel, future, piece in long, piece in short))

    def _collect(self, timeout: float | None) -> None:
        """Take the embeddings that become ready in time. `futures.wait` would not wake for one that is cancelled."""
        began = time.monotonic()
        while self._jobs:
            try:
                self._jobs[0].future.exception(timeout and max(began + timeout - time.monotonic(), 0))
            except TimeoutError:
                return
            job = self._jobs.pop(0)
            if job.is_short:
                self._embedded.append(_Embedded(job.piece, job.channel, job.future.result()))
            if job.is_long and seconds_of(job.piece) >= MIN_PIECE_SECONDS:
                self._clusters.add(job.future.result(), seconds_of(job.piece))


def _speaker_of_each_word(items: Sequence[_Embedded], voices: Floats) -> Iterator[int]:
    """Viterbi: the speakers that fit the pieces best, less a cost for each change."""
    fits = similarities(np.array([item.embedding for item in items]), voices)
    totals, origins, everyone = np.zeros(len(voices)), [], np.arange(len(voices))
    for index, item in enumerate(items):
        changed = totals.max() - _change_cost(items[index - 1].piece[-1], item.piece[0])
        origins.append(np.where(totals >= changed, everyone, totals.argmax()))
        totals = np.maximum(totals, changed) + fits[index] * max(seconds_of(item.piece), MIN_PIECE_SECONDS)
    path = [int(totals.argmax())]
    for origin in origins[:0:-1]:
        path.append(int(origin[path[-1]]))
    return (speaker for item, speaker in zip(items, reversed(path), strict=True) for _ in item.piece)


def _change_cost(before: Word, after: Word) -> float:
    if is_boundary(before, after):
        is_question, goes_on = before.text.endswith("?"), before.text.endswith(",")
        was_okay, is_okay = (key_of(word.text) in _ACKNOWLEDGEMENTS for word in (before, after))
        lean = goes_on + was_okay - (is_okay and not was_okay) - is_question / 2
        return _BOUNDARY_CHANGE_COST + _WORDING_COST * lean
    return _BREATH_CHANGE_COST if is_possible_change(before, after) else _CHANGE_COST
