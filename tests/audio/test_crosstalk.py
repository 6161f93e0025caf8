import numpy as np
import pytest
import soxr

from parakeet_cli import Model
from parakeet_cli.audio.crosstalk import Crosstalk
from tests.scripted import RATE, loaded, speak

SIDES = speak("_ One two six. _4 three four six. _2"), speak("_3.2 Seven ten. _2 Seven nine ten. _2")


def overheard(delay):
    return np.stack([own + 0.1 * np.roll(other, delay) for own, other in (SIDES, SIDES[::-1])], axis=1)


@pytest.mark.parametrize("delay", [0, 200])
def test_each_line_goes_to_its_own_channel(delay):
    segments = Model(loaded()).transcribe(overheard(delay)[: 5 * RATE], split_channels=True).segments
    assert [(segment.channel, segment.text) for segment in segments] == [(1, "One two six."), (2, "Seven ten.")]


@pytest.mark.parametrize("delay", [0, 200])
def test_people_who_talk_at_once_keep_their_own_sound(delay):
    samples, both = overheard(delay), slice(round(6.1 * RATE), round(7.0 * RATE))
    assert np.array_equal(Crosstalk(2).push(samples, last=True)[both], samples[both])


def test_the_block_size_changes_nothing():
    def run(size):
        gate, samples = Crosstalk(2), overheard(5)[:-77]
        return np.concatenate(
            [*(gate.push(samples[at : at + size]) for at in range(0, len(samples), size)), gate.push(samples[:0], True)]
        )

    assert np.array_equal(run(999), run(10**6)) and len(run(999)) == len(SIDES[0]) - 77


def test_an_echo_is_known_on_a_clock_that_drifts():
    hiss = np.random.default_rng(0).standard_normal(2 * RATE) / 10
    far = (np.diff(hiss, prepend=0) + np.convolve(hiss, np.hanning(32) / 4, "same")).astype(np.float32)  # "zzz"
    near = 0.25 * soxr.resample(np.pad(far, (800, 0)), RATE, RATE * 1.001)[: len(far)]
    near[:RATE] = 0  # so that the room is known to be quiet
    assert Crosstalk(2).push(np.stack([near, far], axis=1), last=True)[RATE + 1280 :, 0].std() < 0.001
