"""Punctuation and case where two decoded stretches meet.

Each stretch is punctuated as if it were a whole text. A sentence ends at a short pause only if both
sides say so, with a stop and a capital; at a long pause, either is enough.
"""

from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.text.sentences import ends_sentence

LONG_PAUSE_FRAMES = 14


def mend(before: DecodedWord, after: DecodedWord) -> tuple[DecodedWord, DecodedWord]:
    pause, stop = after.start - before.end, ends_sentence(before.text, None, before.language)
    first, rest = after.text[0], after.text[1:]
    if stop and first.islower():
        if pause >= LONG_PAUSE_FRAMES or not before.text.endswith("."):
            return before, after._replace(text=first.upper() + rest)
        return before._replace(text=before.text.rstrip(".") + ("," if pause > 1 else "")), after
    if not stop and after.opening_capital and not ends_sentence(before.text, after.text, before.language):
        if pause >= LONG_PAUSE_FRAMES:
            return before._replace(text=before.text.rstrip(",.:") + "."), after
        if rest == rest.lower():
            return before, after._replace(text=first.lower() + rest)
    return before, after
