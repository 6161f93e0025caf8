"""Repair: decoding again what has low confidence or was dropped, and finding where two people talk at once."""

from collections.abc import Iterator
from typing import NamedTuple

from parakeet_cli.models.calibration import OverlapProbe
from parakeet_cli.models.interface import Work
from parakeet_cli.pipeline.chunking import PAD_FRAMES, PAUSE_FRAMES, Window
from parakeet_cli.pipeline.confidence import (
    CONFIDENT,
    CREDIBLE,
    GAP_FRAMES,
    SpeechActivity,
    choose_words,
    is_credible,
    is_hallucinated,
    without_grunts,
    wordless_spans,
)
from parakeet_cli.pipeline.decoder import decode, transcribe_alone
from parakeet_cli.pipeline.encoder import Encoding, WindowEncoder
from parakeet_cli.pipeline.levels import PHRASE_FRAMES, smooth
from parakeet_cli.pipeline.stitching import join
from parakeet_cli.pipeline.words import DecodedWord, mean_confidence
from parakeet_cli.units import runs

_PADDED = (PAD_FRAMES, PAD_FRAMES)
_EDGE_FRAMES = 2  # word times are this rough, so a retry begins and ends a little outside its span
_LONG_FRAMES = 100  # 8 s
_SLOWER = 0.82  # low-confidence speech is often fast, and slowed down it fails in other places
# An overlap has to reach the first probability somewhere, and lasts while it stays over the second.
_OVERLAP_PEAK, _OVERLAP_FLOOR = 0.35, 0.2


class _Retry(NamedTuple):
    """One way to transcribe a span again."""

    piece_frames: int  # a longer span is cut into pieces
    pad_frames: int = PAD_FRAMES
    dither: bool = False
    speed: float = 1.0


# The smallest change comes first: other edges, then dither too, then shorter pieces, which are seldom dropped.
_RETRIES = (
    _Retry(_LONG_FRAMES),
    _Retry(_LONG_FRAMES, dither=True),
    _Retry(_LONG_FRAMES // 2, pad_frames=0, speed=_SLOWER),
)


def repair(
    encoder: WindowEncoder, window: Window, words: list[DecodedWord], activity: SpeechActivity
) -> Work[list[DecodedWord]]:
    """Return the window's words after every retry."""
    if is_hallucinated(words, window, activity):
        words = []
    if words and mean_confidence(without_grunts(words) or words) < CONFIDENT:
        words = yield from _retry_slowed_down(encoder, window, words)
    return (yield from _MissedSpeechSearch(encoder, window, words, activity).run())


def _retry_slowed_down(encoder: WindowEncoder, window: Window, words: list[DecodedWord]) -> Work[list[DecodedWord]]:
    """Decode the whole window again. Two low-confidence passes that mostly disagree are both hallucinated."""
    encoding = yield from encoder.encode(window.span, _PADDED, speed=_SLOWER)
    if not len(encoding.frames):  # the budget is used up, which says nothing against the words
        return words
    again = window.kept_words((yield from decode(encoder.settings, encoding)).words)
    if not again and encoding.lead_in:  # after a lead-in, the model sometimes skips a lone word
        again = window.kept_words((yield from transcribe_alone(encoder, window.span, _PADDED)).words)

    distinct = {word.normalised for word in words}
    shared = distinct & {word.normalised for word in again}
    best_confidence = max(mean_confidence(words), mean_confidence(again))
    needed = CONFIDENT if encoder.is_faint else CREDIBLE
    if 2 * len(shared) < len(distinct) and best_confidence < needed:
        return []
    return choose_words(words, again)


class _MissedSpeechSearch:
    """Transcribes the sound without words again, in one way after another, and adds the credible words."""

    def __init__(
        self, encoder: WindowEncoder, window: Window, words: list[DecodedWord], activity: SpeechActivity
    ) -> None:
        self._encoder, self._window, self._words, self._activity = encoder, window, words, activity
        self._tried: dict[tuple[range, int, bool], list[DecodedWord]] = {}  # by span, padding and dither
        if any(window.pad):  # the first pass was already this retry
            self._tried[window.span, PAD_FRAMES, False] = []

    def run(self) -> Work[list[DecodedWord]]:
        noise = []
        for span in self._wordless():
            if not self._activity.is_speech(span) and not (yield from self._sample_for_speech(span)):
                noise.append(span)
        for retry in _RETRIES:
            yield from self._retry_all([span for span in self._wordless() if span not in noise], retry)
        return self._words

    def _wordless(self) -> list[range]:
        return list(wordless_spans(self._window, self._words))

    def _sample_for_speech(self, span: range) -> Work[bool]:
        """Try only the most speech-like piece of what seems to be noise. This keeps long music cheap."""
        if len(span) <= PHRASE_FRAMES and not self._activity.may_be_speech(span):  # a cough, a breath or a knock
            return False
        piece = max(self._pieces(span, _LONG_FRAMES // 2), key=self._activity.total_change)
        found = yield from self._transcribe(span, piece, _RETRIES[0])
        if not is_credible(found, speech=False):
            return False
        self._insert(found)
        return True

    def _retry_all(self, spans: list[range], retry: _Retry) -> Work[None]:
        for span in spans:
            for piece in self._pieces(span, retry.piece_frames):
                found = yield from self._transcribe(span, piece, retry)
                if is_credible(found, speech=True):
                    self._insert(found)

    def _transcribe(self, span: range, piece: range, retry: _Retry) -> Work[list[DecodedWord]]:
        """Transcribe one piece of a wordless span, and return the words that fall inside the span."""
        start = piece.start - _EDGE_FRAMES if piece.start == span.start else piece.start
        stop = piece.stop + _EDGE_FRAMES if piece.stop == span.stop else piece.stop
        audio = range(max(start, self._window.span.start), min(stop, self._window.span.stop))
        attempt = (audio, retry.pad_frames, retry.dither)
        if attempt not in self._tried:
            pad = (retry.pad_frames, retry.pad_frames)
            hypothesis = yield from transcribe_alone(self._encoder, audio, pad, retry.speed, retry.dither)
            self._tried[attempt] = hypothesis.words
        return [word for word in self._tried[attempt] if word.end > span.start and word.start < span.stop]

    def _insert(self, found: list[DecodedWord]) -> None:
        place = sum(word.start <= found[0].start for word in self._words)
        words = self._words[:place]
        for part in (found, self._words[place:]):
            if part:
                words = join(words, part, seam=part[0].start, overlap_end=words[-1].end + 1 if words else 0)
        self._words = words

    def _pieces(self, span: range, longest: int) -> Iterator[range]:
        """Cut a span at its quietest places into pieces of at most `longest` frames."""
        levels = smooth(self._window.levels)
        origin = self._window.center.start
        start = span.start
        while span.stop - start > longest:
            earliest = start + longest // 2
            latest = min(start + longest, span.stop - GAP_FRAMES)
            cut = earliest + int(levels[earliest - origin : latest - origin + 1].argmin())
            yield range(start, cut)
            start = cut
        yield range(start, span.stop)


def find_overlaps(
    probe: OverlapProbe | None, window: Window, encoding: Encoding, activity: SpeechActivity
) -> tuple[range, ...]:
    """Find where two people talk at once. The model then follows one of them, and drops the other without a trace."""
    if not probe or encoding.hidden is None:
        return ()
    probabilities = smooth(probe.probabilities(encoding.hidden))
    times = encoding.times.tolist()
    overlaps = []
    for run in runs(probabilities > _OVERLAP_FLOOR):
        if probabilities[run].max() > _OVERLAP_PEAK and len(run) > PAUSE_FRAMES:
            span = range(max(times[run[0]], window.center.start), min(times[run[-1]] + 1, window.center.stop))
            if span and activity.may_be_speech(span):  # the probe alone takes music for voices
                overlaps.append(span)
    return tuple(overlaps)
