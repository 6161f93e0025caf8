"""The sides of one conversation, each from a microphone of its own, as the channels of one recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from parakeet_cli.audio.crosstalk import MAX_ECHO_SAMPLES, Crosstalk
from parakeet_cli.errors import InputError
from parakeet_cli.events import Gap
from parakeet_cli.units import SAMPLE_RATE, Floats

_COMPARED_SAMPLES = 120 * SAMPLE_RATE  # from the start of each side
_CLEAR_PEAK = 12  # deviations; among millions of delays, those of unrelated speech stay under 8
_PART_SAMPLES = 2 * SAMPLE_RATE


class _Side:
    def __init__(self, blocks: Iterator[Floats | Gap]) -> None:
        self.samples, self.delay = np.zeros(0, np.float32), 0
        self.gaps: list[Gap] = []
        self.error: InputError | None = None
        self._blocks = blocks

    def fill(self, count: int) -> None:
        """A damaged side ends early, and the others go on."""
        parts, size = [self.samples], len(self.samples)
        try:
            while size < count and (block := next(self._blocks, None)) is not None:
                if isinstance(block, Gap):
                    self.gaps.append(block)
                else:
                    parts.append(block[:, 0])
                    size += len(block)
        except InputError as error:
            self.error = error
        self.samples = np.concatenate(parts) if len(parts) > 1 else self.samples


def side_by_side(sources: Sequence[Iterator[Floats | Gap]], share_a_clock: bool) -> Iterator[Floats | Gap]:
    """Blocks [samples, sides], on the clock of the side that began first."""
    sides, crosstalk = [_Side(blocks) for blocks in sources], Crosstalk(len(sources))
    if not share_a_clock:
        _line_up(sides)
    while True:
        for channel, side in enumerate(sides, 1):
            side.fill(_PART_SAMPLES)
            late, gaps, side.gaps = side.delay / SAMPLE_RATE, side.gaps, []
            yield from (
                replace(g, start=round(g.start + late, 3), end=round(g.end + late, 3), channel=channel) for g in gaps
            )
        if not (size := min(max(len(side.samples) for side in sides), _PART_SAMPLES)):
            break
        block = np.zeros((size, len(sides)), np.float32)
        for column, side in enumerate(sides):
            block[: len(side.samples), column], side.samples = side.samples[:size], side.samples[size:]
        yield crosstalk.push(block)
    yield crosstalk.push(np.zeros((0, len(sides)), np.float32), last=True)
    if error := next((side.error for side in sides if side.error), None):
        raise error


def _line_up(sides: list[_Side]) -> None:
    """Each side goes by the first one before it that it shares sound with."""
    for index, side in enumerate(sides):
        side.fill(_COMPARED_SAMPLES)
        known = (
            earlier.delay + offset
            for earlier in sides[:index]
            if (offset := offset_of(side.samples[:_COMPARED_SAMPLES], earlier.samples[:_COMPARED_SAMPLES])) is not None
        )
        side.delay = next(chain(known, [0]))
    first = min(side.delay for side in sides)
    for side in sides:
        side.delay -= first
        side.samples = np.pad(side.samples, (side.delay, 0))


def offset_of(side: Floats, other: Floats) -> int | None:
    """How many samples after the other a side began, if either overhears the other.

    By cross-correlation of the phases. Where both do, each hears the other late, and the truth lies between the two.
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
    return int(peaks[0] + peaks[-1]) // 2 - len(side) if len(peaks) else None
