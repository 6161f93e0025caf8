"""Lead-ins: a window with only a word or two is encoded after the speech that came before it.

On so little audio alone, the model gets words wrong or changes language. The lead-in is the latest few seconds of
speech, without the silence between its words. Its own words are dropped after decoding.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from parakeet_cli.models.interface import Token
from parakeet_cli.pipeline.chunking import PAUSE_FRAMES
from parakeet_cli.pipeline.levels import WORD_FRAMES
from parakeet_cli.pipeline.words import DecodedWord
from parakeet_cli.text.words import normalise_word
from parakeet_cli.units import FRAME_SAMPLES, Flags, Floats

_LEAD_IN_FRAMES = 40  # 3.2 s; each further second would delay a live answer by a tenth of a second
_SPACER_FRAMES = 3  # of quiet after the lead-in, since its last word may be timed that late
_MAX_QUIET_FRAMES = 2 * WORD_FRAMES  # after a longer silence, the lead-in no longer helps the first word
_EARLY_FRAMES = 6  # the model may emit a first word this early, as soon as it has closed the sentence before
_SYLLABLE_POWER = 0.01  # as a share of the loudest frame's power; room noise stays under it
_SHORT_SHARE = 0.2  # a window is short if its syllables fill this share of the longest center: about 3.5 s of speech
_FAINT_POWER = 0.003  # as a share of the lead-in's power; a fainter sound is a breath, or a voice that it would drown


class SpokenWord(NamedTuple):
    word: str  # normalised
    samples: Floats  # with a little of the pause on each side


RecentSpeech = tuple[SpokenWord, ...]


def is_short(samples: Floats, center_frames: int, earlier: RecentSpeech = ()) -> bool:
    """Return True if the samples hold little speech, however much silence or noise they have."""
    syllable_frames = _is_syllable(samples, [spoken.samples for spoken in earlier]).sum()
    return bool(syllable_frames <= _SHORT_SHARE * center_frames)


def extended(speech: RecentSpeech, words: list[DecodedWord], samples: Floats, first_frame: int) -> RecentSpeech:
    """Add a window's words to the recent speech, and keep as many of the last ones as fit in a lead-in."""
    spoken = list(speech)
    stop = first_frame
    for index, word in enumerate(words):
        start = max(word.start - PAUSE_FRAMES, stop)
        stop = word.end + PAUSE_FRAMES
        if index + 1 < len(words):
            stop = min(stop, words[index + 1].start)
        stop = max(stop, start)
        own_samples = samples[(start - first_frame) * FRAME_SAMPLES : (stop - first_frame) * FRAME_SAMPLES]
        spoken.append(SpokenWord(word.normalised, own_samples))
    lengths_from_end = np.cumsum([len(each.samples) for each in reversed(spoken)])
    fitting = int((lengths_from_end <= _LEAD_IN_FRAMES * FRAME_SAMPLES).sum())
    return tuple(spoken[len(spoken) - fitting :])


def make_lead_in(speech: RecentSpeech, samples: Floats) -> Floats | None:
    """Return the speech as whole frames that end in quiet, or None if it would drown the window's `samples`."""
    lead_in = np.concatenate([np.zeros(0, np.float32), *(spoken.samples for spoken in speech)])
    lead_in = lead_in[len(lead_in) % FRAME_SAMPLES :]
    if not len(lead_in):
        return None
    powers = _frame_powers(lead_in)
    if _frame_powers(samples).max(initial=0) < _FAINT_POWER * powers.max():
        return None
    quietest_frame = lead_in.reshape(-1, FRAME_SAMPLES)[powers.argmin()]
    return np.concatenate([lead_in, np.tile(quietest_frame, _SPACER_FRAMES)])


def with_lead_in(lead_in: Floats, samples: Floats) -> tuple[Floats, int]:
    """Put the lead-in before the samples. Also return how many frames their start has lost (or gained, if negative).

    A long silence at their start is shortened. If they have none, some is added, or their first word could be timed
    inside the lead-in, and be dropped with it.
    """
    quiet_frames = int(_is_syllable(samples, [lead_in]).argmax())
    removed = max(quiet_frames - _MAX_QUIET_FRAMES, 0)
    added = max(_SPACER_FRAMES - quiet_frames, 0)
    quiet = np.tile(lead_in[-FRAME_SAMPLES:], added)
    return np.concatenate([lead_in, quiet, samples[removed * FRAME_SAMPLES :]]), removed - added


def tokens_after_lead_in(tokens: list[Token], texts: Sequence[str], lead_in_frames: int, last_word: str) -> list[Token]:
    """Drop the lead-in's tokens, and count the frames of the others from its end.

    A word may be emitted before it is spoken. So one that is timed late in the lead-in is kept, if it comes after the
    lead-in's `last_word`.
    """
    word_starts = [index for index, token in enumerate(tokens) if texts[token.id].startswith(" ")]
    first_kept = next((index for index in word_starts if tokens[index].frame >= lead_in_frames), len(tokens))
    lead_in_words = list(pairwise([*(index for index in word_starts if index < first_kept), first_kept]))
    for start, stop in reversed(lead_in_words):
        if normalise_word("".join(texts[token.id] for token in tokens[start:stop])) == last_word:
            first_kept = stop
            break
        if tokens[start].frame < lead_in_frames - _EARLY_FRAMES:
            break
    return [token._replace(frame=max(token.frame - lead_in_frames, 0)) for token in tokens[first_kept:]]


def _is_syllable(samples: Floats, earlier_speech: Sequence[Floats]) -> Flags:
    """Flag the frames that are as loud as speech. Earlier speech keeps a cough or a bang from setting the scale."""
    powers = _frame_powers(samples)
    speech_power = max((_frame_powers(earlier).max(initial=0) for earlier in earlier_speech), default=np.inf)
    return np.asarray(powers > _SYLLABLE_POWER * min(powers.max(initial=0), speech_power))


def _frame_powers(samples: Floats) -> Floats:
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return np.asarray(np.vecdot(frames, frames))
