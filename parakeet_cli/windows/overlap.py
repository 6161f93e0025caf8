"""Where two people talk at once. The model then follows one voice, and drops the other without a trace."""

from difflib import SequenceMatcher

from parakeet_cli.decode.join import SAME_WORD_FRAMES
from parakeet_cli.decode.words import DecodedWord, mean_confidence
from parakeet_cli.models.calibration import OverlapProbe
from parakeet_cli.models.requests import Work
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
    matcher = SequenceMatcher(None, [word.key for word in words], [word.key for word in again], autojunk=False)
    at, count, _ = next((b for b in matcher.get_matching_blocks() if b.size > FEW_WORDS), (0, 0, 0))
    if (
        not count
        or abs(words[at].start - again[count].start) > SAME_WORD_FRAMES
        or mean_confidence(again[:count]) < SURE
    ):
        return words
    new, beside = ("".join(w.key for w in part if w.end > span.start) for part in (again[:count], words[:at]))
    if 2 * SequenceMatcher(None, new, beside[-len(new) - 2 :]).ratio() > 1:
        return words
    before = [w._replace(text=w.text.rstrip(",") + "." * w.text.rstrip(",")[-1].isalnum()) for w in words[:at][-1:]]
    start = before[0].start + 1 if before else 0  # the turns follow one another, though the voices do not
    turn = [word._replace(start=max(word.start, start + n)) for n, word in enumerate(again[: count + 1])]
    return [*words[: max(at - 1, 0)], *before, *turn[:-1], words[at]._replace(text=turn[-1].text), *words[at + 1 :]]
