"""Labelling a whole recording. Its text is held back, since the speakers are known only at the end."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import Event, Mark, Progress, Segment
from parakeet_cli.models.requests import Call, Work, answer_to
from parakeet_cli.models.voice import VoiceModel
from parakeet_cli.options import Options
from parakeet_cli.speakers.clusters import MIN_PIECE_SECONDS, Clusters, similarities
from parakeet_cli.speakers.names import Names
from parakeet_cli.speakers.pieces import Piece, RecentAudio, cut, is_boundary, seconds_of
from parakeet_cli.transcript.segments import BySegment, by_speaker, in_order
from parakeet_cli.units import Floats

_MIN_SPEAKER_SECONDS = 2.0  # a cluster with less is a cough, or two people at once
_CHANGE_COST, _BOUNDARY_CHANGE_COST = 0.5, 0.02  # of a new speaker, in cosine times seconds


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
        model: VoiceModel,
        names: Names,
        options: Options,
        submit: Callable[[Work[Floats], float], Future[Floats]],
    ) -> None:
        self._order, self._audio, self._model = order, audio, model
        self._names, self._options, self._submit = names, options, submit
        self._segments: list[Segment] = []
        self._marks: list[Mark] = []
        self._jobs: list[tuple[Piece, int | None, Future[Floats]]] = []
        self._embedded: list[_Embedded] = []
        self._clusters = Clusters()

    def push(self, event: Event) -> list[Event]:
        self._hold(self._order.push(event))
        if not isinstance(event, Progress):
            return []
        self._audio.forget_before(min(event.time, self._order.held_from))
        self._collect(wait=False)
        return [event]

    def finish(self) -> list[Event]:
        self._hold(self._order.finish())
        self._collect(wait=True)
        if not self._embedded:
            return in_order([], self._marks)
        if all(seconds_of(item.piece) < MIN_PIECE_SECONDS for item in self._embedded):
            self._clusters.add(self._embedded[0].embedding, MIN_PIECE_SECONDS)
        exact = self._options.num_speakers
        voices = self._clusters.speakers(_MIN_SPEAKER_SECONDS, exact or self._options.max_speakers, exact or 1)
        chosen = {
            channel: _speaker_of_each_word([item for item in self._embedded if item.channel == channel], voices)
            for channel in {item.channel for item in self._embedded}
        }
        segments: list[Segment] = []
        for segment in self._segments:
            speakers = [next(chosen[segment.channel]) for _ in segment.words]
            names = [self._names.of(speaker, voices[speaker]) for speaker in speakers]
            segments += by_speaker(segment, [replace(w, speaker=n) for w, n in zip(segment.words, names, strict=True)])
        return in_order(sorted(segments, key=lambda segment: (segment.start, segment.channel or 0)), self._marks)

    def cancel(self) -> None:
        for *_, job in self._jobs:
            job.cancel()

    def _hold(self, events: list[Event]) -> None:
        self._marks += [event for event in events if isinstance(event, Mark)]
        for segment in (event for event in events if isinstance(event, Segment)):
            self._segments.append(segment)
            for piece in cut(segment.words):
                work = partial(self._model.embed, self._audio.of(piece, segment.channel))
                self._jobs.append(
                    (piece, segment.channel, self._submit(answer_to(Call(work, "speakers")), seconds_of(piece)))
                )

    def _collect(self, wait: bool) -> None:
        while self._jobs and (wait or self._jobs[0][2].done()):
            piece, channel, job = self._jobs.pop(0)
            self._embedded.append(_Embedded(piece, channel, job.result()))
            if seconds_of(piece) >= MIN_PIECE_SECONDS:
                self._clusters.add(self._embedded[-1].embedding, seconds_of(piece))


def _speaker_of_each_word(items: Sequence[_Embedded], voices: Floats) -> Iterator[int]:
    """Viterbi: the speakers that fit the pieces best, less a cost for each change."""
    fits = similarities(np.array([item.embedding for item in items]), voices)
    totals, origins, everyone = np.zeros(len(voices)), [], np.arange(len(voices))
    for index, item in enumerate(items):
        is_free = not index or is_boundary(items[index - 1].piece[-1], item.piece[0])
        changed = totals.max() - (_BOUNDARY_CHANGE_COST if is_free else _CHANGE_COST)
        origins.append(np.where(totals >= changed, everyone, totals.argmax()))
        totals = np.maximum(totals, changed) + fits[index] * max(seconds_of(item.piece), MIN_PIECE_SECONDS)
    path = [int(totals.argmax())]
    for origin in origins[:0:-1]:
        path.append(int(origin[path[-1]]))
    return (speaker for item, speaker in zip(items, reversed(path), strict=True) for _ in item.piece)
