"""Giving each word its speaker: after the whole of a recording, or at once for live speech."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from parakeet_cli.events import Event, PossibleLoss, Progress, Segment, Transcript, Word, Words
from parakeet_cli.models.interface import SpeakerModel
from parakeet_cli.options import Options
from parakeet_cli.speakers.clusters import MIN_PIECE_SECONDS, Clusters, similarities, unit
from parakeet_cli.speakers.names import Names
from parakeet_cli.speakers.pieces import Piece, RecentAudio, cut, is_boundary, is_possible_change, seconds_of
from parakeet_cli.speakers.turns import without_empty_turns
from parakeet_cli.text.words import ends_sentence, normalise_word
from parakeet_cli.transcript.replacements import replaced_in, replacements_for
from parakeet_cli.transcript.segments import BySegment, by_speaker, in_order
from parakeet_cli.units import Floats

TAIL_SECONDS = 0.24  # the model may time a short word this much before its sound
_MIN_SPEAKER_SECONDS = 2.0  # a cluster with less is a cough, or two people at once
_CHANGE_COST, _BREATH_CHANGE_COST, _BOUNDARY_CHANGE_COST = 0.5, 0.2, 0.02  # of a new speaker, in cosine times seconds
# One word says little of its voice. But a turn often follows a question, opens with "Okay", and ends with a sentence.
_WORDING_COST = 0.1
_ACKNOWLEDGEMENTS = ("okay", "ok", "sure", "alright", "right")

# A piece whose cosine with every speaker is under this is a new one. A short piece is less like even its own speaker.
_STRANGER_SECONDS, _STRANGER_COSINES = (MIN_PIECE_SECONDS, 1.5), (0.2, 0.33)
_MIN_UPDATE_SECONDS = 0.5  # a shorter piece says too little about a voice to update its speaker
_LOYALTY, _BOUNDARY_LOYALTY = 0.2, 0.05  # added to the cosine of the one who was speaking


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


class FileLabeller:
    """Takes the place of `BySegment`. It holds all the text back, since the speakers are known only at the end."""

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
        self._losses: list[PossibleLoss] = []
        self._jobs: list[_Job] = []
        self._embedded: list[_Embedded] = []
        self._clusters = Clusters()

    def push(self, event: Event) -> list[Event]:
        self.hold(self._order.push(event))
        if not isinstance(event, Progress):
            return []
        self._audio.forget_before(min(event.time, self._order.held_from))
        self._collect(0)
        return [event]

    def finish(self, timeout: float | None = None) -> list[Event]:
        """Return all the events with their speakers. A word whose embedding is not ready in `timeout` gets none."""
        self.hold(self._order.finish())
        self._collect(timeout)
        names = self._name_of_each_word()
        segments: list[Segment] = []
        for segment in self._segments:
            segments += by_speaker(segment, [replace(word, speaker=names.get(id(word))) for word in segment.words])
        whole = Transcript(tuple(sorted(segments, key=lambda s: (s.start, s.channel or 0))), (), 0, "")
        # Only now, since no phrase runs from one speaker to another.
        replacements = replacements_for(self._options.replacements, self._options.spoken_punctuation)
        return in_order((replaced_in(whole, replacements) if replacements else whole).segments, self._losses)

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
            said = [word for item in items for word in item.piece]
            found = without_empty_turns(said, list(_speaker_of_each_word(items, voices)))
            speakers.update(zip(map(id, said), found, strict=True))
        name_of = cache(lambda speaker: self._names.of(speaker, voices[speaker]))
        words = (id(word) for segment in self._segments for word in segment.words)
        return {word: name_of(speakers[word]) for word in words if word in speakers}

    def hold(self, events: Sequence[Event]) -> None:
        """Take whole segments, gaps and overlaps, and start to embed the segments' pieces."""
        self._losses += [event for event in events if isinstance(event, PossibleLoss)]
        segments = [event for event in events if isinstance(event, Segment)]
        self._segments += segments
        for segment in segments:
            # Long pieces give better embeddings, and so make the clusters. Short ones more often hold only one voice.
            long, short = (list(cut(segment.words, parts)) for parts in (is_boundary, is_possible_change))
            for piece in [*short, *(piece for piece in long if piece not in short)]:
                tail = TAIL_SECONDS if seconds_of(piece) < MIN_PIECE_SECONDS else 0.0
                future = self._embed(self._audio.of(piece, segment.channel, tail))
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
    """Find with the Viterbi algorithm the speakers that fit the pieces best, less a cost for each change."""
    fits = similarities(np.array([item.embedding for item in items]), voices)
    totals = np.zeros(len(voices))
    origins = []
    everyone = np.arange(len(voices))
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
        was_okay, is_okay = (normalise_word(word.text) in _ACKNOWLEDGEMENTS for word in (before, after))
        is_mid_sentence = after.text[0].islower() and not ends_sentence(before.text, None, before.language)
        lean = (goes_on or is_mid_sentence) + was_okay - (is_okay and not was_okay) - is_question / 2
        return _BOUNDARY_CHANGE_COST + _WORDING_COST * lean
    return _BREATH_CHANGE_COST if is_possible_change(before, after) else _CHANGE_COST


class LiveLabeller:
    """Labels words as they come. A label that has been given is never changed."""

    def __init__(self, audio: RecentAudio, model: SpeakerModel, names: Names, options: Options) -> None:
        self._audio, self._model, self._names = audio, model, names
        self._most = options.num_speakers or options.max_speakers
        self._sums: list[Floats] = []  # of each speaker's embeddings, weighted by duration
        self._last: Word | None = None
        self._speaker = 0

    def label(self, event: Words) -> list[Words]:
        """Split the words by speaker. Each piece is embedded at once, so that it does not wait behind a window."""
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
        if seconds >= _MIN_UPDATE_SECONDS:
            self._sums[scores.argmax()] += embedding * np.float32(seconds)
        return int(scores.argmax())
