"""A word or two are too little for the model, so they are heard after the latest speech, without the silence."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from parakeet_cli.decode.words import DecodedWord
from parakeet_cli.models.interface import Token
from parakeet_cli.text.words import key_of
from parakeet_cli.units import FRAME_SAMPLES, Flags, Floats
from parakeet_cli.windows.chunkers import PAUSE_FRAMES
from parakeet_cli.windows.levels import WORD_FRAMES

Speech = tuple[tuple[str, Floats], ...]  # the key and samples of each of the latest words, with a little of its pauses

_LEAD_IN_FRAMES = 40  # 3.2 s. Each further second delays a live answer by a tenth of one
_GAP_FRAMES = 3  # between the two: a last word may be timed that late
_EARLY_FRAMES = 6  # the model may write a first word as soon as it has closed the sentence before
_SYLLABLE_POWER = 0.01  # of the loudest frame's, which leaves out the room
_SHORT_SHARE = 0.2  # of the longest centre is syllables: by default as in 3.5 s of speech
_FAINT_POWER = 0.003  # of the speech before. So faint a sound is a breath, or a voice that the other would drown


def is_short(samples: Floats, center_frames: int, earlier: Speech = ()) -> bool:
    """Whether there is little speech in them, however much silence or noise there is. Small centres ask for little."""
    return bool(_syllables(samples, *(piece for _, piece in earlier)).sum() <= _SHORT_SHARE * center_frames)


def after(speech: Speech, words: list[DecodedWord], samples: Floats, first: int) -> Speech:
    """The latest speech once these words have been said, in samples that begin at frame `first`."""
    pieces, done = list(speech), first
    for word, following in zip(words, [*words[1:], None], strict=False):
        start, stop = max(word.start - PAUSE_FRAMES, done), word.end + PAUSE_FRAMES
        done = max(min(stop, following.start) if following else stop, start)
        pieces.append((word.key, samples[(start - first) * FRAME_SAMPLES : (done - first) * FRAME_SAMPLES]))
    fitting = np.cumsum([len(piece) for _, piece in reversed(pieces)]) <= _LEAD_IN_FRAMES * FRAME_SAMPLES
    return tuple(pieces[len(pieces) - int(fitting.sum()) :])


def lead_in(speech: Speech, samples: Floats) -> Floats | None:
    """For those samples: whole frames that end in a little of their own quiet."""
    earlier = np.concatenate([np.zeros(0, np.float32), *(piece for _, piece in speech)])
    earlier = earlier[len(earlier) % FRAME_SAMPLES :]
    if not len(earlier) or _powers(samples).max(initial=0) < _FAINT_POWER * (powers := _powers(earlier)).max():
        return None
    quietest = earlier.reshape(-1, FRAME_SAMPLES)[powers.argmin()]
    return np.concatenate([earlier, np.tile(quietest, _GAP_FRAMES)])


def joined(lead: Floats, samples: Floats) -> tuple[Floats, int]:
    """The samples after their lead-in, and the frames that their start has lost, or gained if negative.

    Much quiet would part their first word from it. With none, that word may be timed within it, and so be lost.
    """
    quiet = int(_syllables(samples, lead).argmax())
    cut, added = max(quiet - 2 * WORD_FRAMES, 0), max(_GAP_FRAMES - quiet, 0)
    return np.concatenate([lead, np.tile(lead[-FRAME_SAMPLES:], added), samples[cut * FRAME_SAMPLES :]]), cut - added


def own_tokens(tokens: list[Token], texts: Sequence[str], lead_frames: int, last_key: str) -> list[Token]:
    """Those of the words after the lead-in, which ends with `last_key`, with their frames counted from there."""
    starts = [index for index, token in enumerate(tokens) if texts[token.id].startswith(" ")]
    first = next((start for start in starts if tokens[start].frame >= lead_frames), len(tokens))
    for start, stop in reversed(list(pairwise([*(start for start in starts if start < first), first]))):
        if key_of("".join(texts[token.id] for token in tokens[start:stop])) == last_key:
            first = stop
            break
        if tokens[start].frame < lead_frames - _EARLY_FRAMES:
            break
    return [token._replace(frame=max(token.frame - lead_frames, 0)) for token in tokens[first:]]


def _syllables(samples: Floats, *earlier: Floats) -> Flags:
    """For each frame. Earlier speech shows how loud they are, where a cough or a bang would set the mark too high."""
    powers = _powers(samples)
    voice = max((_powers(piece).max(initial=0) for piece in earlier), default=np.inf)
    return np.asarray(powers > _SYLLABLE_POWER * min(powers.max(initial=0), voice))


def _powers(samples: Floats) -> Floats:
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return np.asarray(np.vecdot(frames, frames))
