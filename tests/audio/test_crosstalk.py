import numpy as np
import pytest

from parakeet_cli import Model
from parakeet_cli.audio.crosstalk import Crosstalk
from tests.scripted import loaded, speak

SIDES = speak("_ One two six. _4 three four six. _2"), speak("_3.2 Seven ten. _2 Seven nine ten. _2")


def overheard(delay):
    return np.stack([own + 0.1 * np.roll(other, delay) for own, other in (SIDES, SIDES[::-1])], axis=1)


@pytest.mark.parametrize("delay", [0, 200])
def test_each_line_goes_to_its_own_channel_even_when_both_talk(delay):
    segments = Model(loaded()).transcribe(overheard(delay), split_channels=True).segments
    texts = [[segment.text for segment in segments if segment.channel == channel] for channel in (1, 2)]
    assert texts[0][0] == "One two six." and texts[1][0] == "Seven ten." and [len(side) for side in texts] == [2, 2]
    assert "three four" in texts[0][1] and "Seven nine" in texts[1][1]


def test_the_block_size_changes_nothing():
    def run(size):
        gate, samples = Crosstalk(2), overheard(5)[:-77]
        return np.concatenate(
            [*(gate.push(samples[at : at + size]) for at in range(0, len(samples), size)), gate.push(samples[:0], True)]
        )

    assert np.array_equal(run(999), run(10**6)) and len(run(999)) == len(SIDES[0]) - 77
