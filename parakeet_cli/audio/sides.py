"""Lining up the sides of a conversation, each from its own microphone, as the channels of one recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from parakeet_cli.audio.crosstalk import MAX_ECHO_SAMPLES, Crosstalk
from parakeet_cli.audio.decode.track import MIN_LOSS_SECONDS, Stall
from parakeet_cli.audio.drift import PART_SAMPLES, REACH_SAMPLES, Pair, place_of
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.units import FRAME_SAMPLES, SAMPLE_RATE, Flags, Floats

_COMPARED_SAMPLES = 120 * SAMPLE_RATE  # from the start of each side
_CLEAR_PEAK = 12  # in standard deviations; among millions of delays, unrelated speech stays under 8
_OVER_RIVALS = 1.5  # beeps and music on hold match at many delays
_SPEAKING, _OWN_VOICE = 0.05, 0.5  # as shares of the loudest frame
_FEWER_CLASHES = 3  # sides that ended together must overlap this many times less
_LOOK_AHEAD_SAMPLES = 2 * PART_SAMPLES + REACH_SAMPLES
_TRIED_PARTS = 6  # of each side, the first parts in which its own person speaks


class Side:
    def __init__(self, blocks: Iterator[Floats | Gap | Stall], duration: float | None) -> None:
        self.samples = np.zeros(0, np.float32)
        self.delay = 0
        self.duration = duration
        self.gaps: list[Gap] = []
        self.error: InputError | None = None
        self.past = np.zeros(REACH_SAMPLES, np.float32)  # what came before `samples`
        self._blocks = blocks

    def fill(self, count: int) -> None:
        """Read until `count` samples are buffered. A damaged side ends early, and the others go on."""
        parts, size = [self.samples], len(self.samples)
        try:
            while size < count and (block := next(self._blocks, None)) is not None:
                if isinstance(block, Gap):
                    self.gaps.append(block)
                elif not isinstance(block, Stall):
                    parts.append(block[:, 0])
                    size += len(block)
        except InputError as error:
            self.error = error
        self.samples = np.concatenate(parts) if len(parts) > 1 else self.samples


def side_by_side(sides: Sequence[Side], start: float, share_a_clock: bool) -> Iterator[Floats | Gap]:
    """Yield blocks [samples, sides]. Sides that have clocks of their own are kept in step with the first."""
    crosstalk = Crosstalk(len(sides))
    done = round(start * SAMPLE_RATE)
    pairs = {} if share_a_clock else {index: Pair() for index in range(1, len(sides))}
    while True:
        for channel, side in enumerate(sides, 1):
            side.fill(_LOOK_AHEAD_SAMPLES if pairs else PART_SAMPLES)
            late, gaps, side.gaps = side.delay / SAMPLE_RATE, side.gaps, []
            yield from (
                replace(g, start=round(g.start + late, 3), end=round(g.end + late, 3), channel=channel) for g in gaps
            )
        for index, pair in pairs.items():
            yield from _keep_in_step(sides, index, pair, done)
        if not (size := min(max(len(side.samples) for side in sides), PART_SAMPLES)):
            break
        block = np.zeros((size, len(sides)), np.float32)
        for column, side in enumerate(sides):
            block[: len(side.samples), column], side.samples = side.samples[:size], side.samples[size:]
            side.past = np.concatenate([side.past[size:], block[:, column]])
        done += size
        yield crosstalk.push(block)
    yield crosstalk.push(np.zeros((0, len(sides)), np.float32), last=True)
    if error := next((side.error for side in sides if side.error), None):
        raise error


def _keep_in_step(sides: Sequence[Side], index: int, pair: Pair, done: int) -> Iterator[Gap]:
    """Insert silence if one side has slipped. It looks a part ahead, so that the silence goes in the right place."""

    def around(side: Side) -> Floats:
        coming = side.samples[:_LOOK_AHEAD_SAMPLES]
        return np.concatenate([side.past, coming, np.zeros(_LOOK_AHEAD_SAMPLES - len(coming), np.float32)])

    if not (slip := pair.slip((around(sides[0]), around(sides[index])), REACH_SAMPLES + PART_SAMPLES)):
        return
    early = index if slip.side else 0
    at = slip.at - REACH_SAMPLES
    side = sides[early]
    if at < len(side.samples):
        side.samples = np.concatenate([side.samples[:at], np.zeros(slip.samples, np.float32), side.samples[at:]])
        side.delay += slip.samples
        if slip.was_in_step and slip.samples > MIN_LOSS_SECONDS * SAMPLE_RATE:
            start, end = (round((done + place) / SAMPLE_RATE, 3) for place in (at, at + slip.samples))
            yield Gap(start, end, early + 1, reason="dropped")


def line_up(sides: Sequence[Side]) -> None:
    """Delay each side to the clock of the one that began first, by the sound that it shares with an earlier side."""
    for index, side in enumerate(sides):
        side.fill(_COMPARED_SAMPLES)
        for earlier in sides[:index]:
            compared = side.samples[:_COMPARED_SAMPLES], earlier.samples[:_COMPARED_SAMPLES]
            offset = _offset_by_parts(*compared)
            # The whole finds fainter crosstalk than the parts do.
            if (offset := offset_of(*compared) if offset is None else offset) is not None:
                side.delay = earlier.delay + offset
                break
        else:
            side.delay = _delay_by_turns(side, sides[0]) if index else 0
    first = min(side.delay for side in sides)
    for side in sides:
        side.delay -= first
        side.samples = np.pad(side.samples, (side.delay, 0))


def _offset_by_parts(side: Floats, other: Floats) -> int | None:
    """Find the offset from two early parts that agree. This works even if the clocks drift later."""
    found: list[int] = []
    for sign, pieces, samples in ((1, side, other), (-1, other, side)):
        frames = np.flatnonzero(_is_speaking(pieces, _OWN_VOICE))
        starts = np.unique(frames * FRAME_SAMPLES // PART_SAMPLES)[:_TRIED_PARTS] * PART_SAMPLES
        places = ((at, place_of(pieces[at : at + PART_SAMPLES], samples)) for at in starts.tolist())
        offsets = (sign * (place - at) for at, place in places if place is not None)
        found += islice((a for a, b in pairwise(offsets) if abs(a - b) < FRAME_SAMPLES), 1)
    is_both_ways = len(found) == 2 and abs(found[0] - found[1]) < MAX_ECHO_SAMPLES
    return sum(found) // 2 if is_both_ways else next(iter(found), None)


def _delay_by_turns(side: Side, first: Side) -> int:
    """Choose a delay for sides that share no sound: none, unless ending together makes them take turns far better."""
    if not side.duration or not first.duration:
        return 0
    own, other = (np.flatnonzero(_is_speaking(s.samples[:_COMPARED_SAMPLES])) for s in (side, first))
    delay = round((first.duration - side.duration) * SAMPLE_RATE)
    together, shifted = (len(np.intersect1d(own + round(shift / FRAME_SAMPLES), other)) for shift in (0, delay))
    is_comparable = 2 * abs(delay) < min(len(side.samples), len(first.samples))
    return delay if is_comparable and _FEWER_CLASHES * (shifted + 1) < together else 0


def _is_speaking(samples: Floats, share: float = _SPEAKING) -> Flags:
    loudness = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES).std(axis=1)
    return np.asarray(loudness > share * loudness.max(initial=0))


def offset_of(side: Floats, other: Floats) -> int | None:
    """Return how many samples after the other a side began, or None if neither has the other's crosstalk.

    This uses phase correlation. If each has the other's crosstalk, both are late, and the true offset lies between
    them.
    """
    if min(len(side), len(other)) < SAMPLE_RATE:
        return None
    size = 1 << (len(side) + len(other)).bit_length()
    spectrum = np.fft.rfft(other, size) * np.fft.rfft(side, size).conj()
    spectrum[len(spectrum) // 2 :] = 0  # telephones have nothing over 4 kHz
    by_offset = np.abs(np.roll(np.fft.irfft(spectrum / (np.abs(spectrum) + 1e-20)), len(side)))[
        : len(side) + len(other)
    ]
    best = int(by_offset.argmax())
    first = max(best - 2 * MAX_ECHO_SAMPLES, 0)
    near = by_offset[first : best + 2 * MAX_ECHO_SAMPLES]
    peaks = first + np.flatnonzero(near > _CLEAR_PEAK * np.sqrt(np.square(near).mean()))
    rival = max(by_offset[:first].max(initial=0), by_offset[first + len(near) :].max(initial=0))
    is_alone = len(peaks) > 0 and by_offset[best] > _OVER_RIVALS * rival
    return int(peaks[0] + peaks[-1]) // 2 - len(side) if is_alone else None
