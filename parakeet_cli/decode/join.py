"""Joining a reading to the one before it: at a seam, at a change of language, or around a hole."""

import re

from parakeet_cli.decode.words import DecodedWord

SAME_WORD_FRAMES = 3  # two readings time a word at most this far apart
_MARKS = re.compile(r"\W*$")


def join(earlier: list[DecodedWord], later: list[DecodedWord], seam: int, shared_until: int) -> list[DecodedWord]:
    """Change over at a word that both have heard, which starts before `shared_until`, or else at the seam."""
    agreed = [
        (abs(a.start - b.start) > 1, abs(a.start + a.end - 2 * seam), abs(a.start - b.start), i, j)
        for j, b in enumerate(later)
        if b.start < shared_until
        for i, a in enumerate(earlier)
        if abs(a.start - b.start) <= SAME_WORD_FRAMES and a.key == b.key
    ]
    if agreed:
        *_, i, j = min(agreed)
        # The earlier reading knows what came before the word, and the later one what follows it.
        text = _MARKS.sub("", earlier[i].text) + _MARKS.findall(later[j].text)[0]
        shared = earlier[i]._replace(text=text, end=later[j].end, mark_confidence=later[j].mark_confidence)
        return [*earlier[:i], shared, *later[j + 1 :]]
    kept = [word for word in earlier if word.start < seam]
    taken_until = min(kept[-1].end, max(seam, kept[-1].start + 2), shared_until) if kept else 0
    fresh = [word for word in later if word.start >= taken_until]
    kept += [word for word in earlier[len(kept) :] if not fresh or word.end <= fresh[0].start]
    return [*kept, *(word._replace(after_cut=True) for word in fresh[:1]), *fresh[1:]]
