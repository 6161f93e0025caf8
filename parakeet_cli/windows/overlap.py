"""Where two people talk at once. The model then follows one voice, and drops the other without a trace."""

from rapidfuzz.distance import Indel

from parakeet_cli.decode.words import SAME_WORD_FRAMES, DecodedWord, mean_confidence
from parakeet_cli.models.calibration import OverlapProbe
from parakeet_cli.models.interface import Work
from parakeet_cli.text.words import capitalised, common_runs
from parakeet_cli.units import runs
from parakeet_cli.windows.chunkers import PAD_FRAMES, PAUSE_FRAMES, Window
from parakeet_cli.windows.credibility import FEW_WORDS, SURE, Motion
from parakeet_cli.windows.levels import PHRASE_FRAMES, SECOND_FRAMES, smooth
from parakeet_cli.windows.reader import Encoding, Reader

_BEGINS, _LASTS = 0.35, 0.2  # probabilities: an overlap reaches the first, and goes on while it is over the second


def find_overlaps(probe: OverlapProbe | None, window: Window, encoding: Encoding, motion: Motion) -> tuple[range, ...]:
    """The probe takes music for voices, so the frames have to move as speech does."""
    if not probe or encoding.middle is None:
        return ()
    likely, times = smooth(probe.probabilities(encoding.middle)), encoding.times.tolist()
    found = (run for run in runs(likely > _LASTS) if likely[run].max() > _BEGINS and len(run) > PAUSE_FRAMES)
    spans = (range(max(times[r[0]], window.center.start), min(times[r[-1]] + 1, window.center.stop)) for r in found)
    return tuple(span for span in spans if span and motion.may_be_speech(span))


def with_newcomer(reader: Reader, window: Window, words: list[DecodedWord], overlap: range) -> Work[list[DecodedWord]]:
    """A reading that begins at the overlap often follows the one who cut in, and has their first words.

    They are taken if they are sure, run on into words that are already there, and are unlike those beside them.
    """
    if len(overlap) < SECOND_FRAMES or sum(word.start >= overlap.stop for word in words) <= FEW_WORDS:
        return words
    span = range(max(overlap.start - 2, window.span.start), min(overlap.stop + PHRASE_FRAMES, window.span.stop))
    again = (yield from reader.read(span, (PAD_FRAMES, PAD_FRAMES))).words
    blocks = [(0, 0, 0), *common_runs([word.key for word in words], [word.key for word in again])]
    run = next((n for n, (*_, size) in enumerate(blocks) if size > FEW_WORDS), 0)
    at, stop, _ = blocks[run]
    first = sum(blocks[run - 1][1:])  # of the words that only the second reading has
    new = again[first:stop]
    if mean_confidence(new) < SURE or abs(words[at].start - again[stop].start) > SAME_WORD_FRAMES:
        return words
    letters, beside = ("".join(word.key for word in part if word.end > span.start) for part in (new, words[:at]))
    if 2 * Indel.normalized_similarity(letters, beside[-len(letters) - 2 :]) > 1:
        return words
    before = [_with_stop(word) for word in words[:at][-1:]]
    start = before[0].start + 1 if before else 0  # the turns follow one another, though the voices do not
    turn = [word._replace(start=max(word.start, start + n)) for n, word in enumerate(new)]
    turn[0] = turn[0]._replace(text=capitalised(turn[0].text))
    return [*words[: max(at - 1, 0)], *before, *turn, words[at]._replace(text=again[stop].text), *words[at + 1 :]]


def _with_stop(word: DecodedWord) -> DecodedWord:
    bare = word.text.rstrip(",") or word.text
    return word._replace(text=bare + "." * bare[-1].isalnum())
