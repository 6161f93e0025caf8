"""Devices whose clocks drift, and which lose audio or go away. The computer's clock is played by the test."""

import numpy as np
import pytest

from parakeet_cli.audio.decode.track import stretched
from parakeet_cli.audio.live.devices import Sides
from parakeet_cli.events import Gap
from tests.scripted import RATE, tone

BLOCK = 640


def device(index, seconds, speed=1.0, missing=(0, 0), held_up=(0, 0)):
    """(arrival, index, block). Each sample is the time at which it was heard, plus one."""
    delays = np.random.default_rng(index).exponential(0.01, int(seconds * RATE * speed / BLOCK))
    arrival = 0
    for number, delay in enumerate(delays):
        times = (number * BLOCK + np.arange(BLOCK)) / RATE / speed
        arrival = max(arrival, times[-1] + delay, held_up[1] * (held_up[0] < times[-1]))
        if not missing[0] <= times[0] < missing[1]:
            yield arrival, index, (times + 1).astype(np.float32)


def heard(*devices, may_be_silent=(False, False)):
    sides = Sides(may_be_silent)
    arrivals = sorted((item for blocks in devices for item in blocks), key=lambda item: item[0])
    items = [item for arrival, index, block in arrivals for item in sides.push(index, arrival, block)]
    blocks = np.concatenate([item for item in items if not isinstance(item, Gap)])
    return blocks, [item for item in items if isinstance(item, Gap)]


def furthest_apart(blocks):
    both = blocks[blocks.all(axis=1)]
    return np.abs(both[:, 0] - both[:, 1]).max()


@pytest.mark.parametrize("speed", [0.999, 1.001])
def test_sides_stay_in_step_when_a_clock_drifts_and_a_second_is_lost(speed):
    blocks, gaps = heard(device(0, 300), device(1, 300, speed, missing=(100, 101)))
    assert furthest_apart(blocks) < 0.03 and len(blocks) > 299 * RATE
    assert [(round(gap.start), round(gap.end), gap.channel) for gap in gaps][-1][1:] == (101, 2)
    assert sum(gap.end - gap.start for gap in gaps) == pytest.approx(1, abs=0.1)


def test_audio_that_is_only_held_up_is_not_lost():
    blocks, gaps = heard(device(0, 20), device(1, 20, held_up=(10, 10.8)))
    assert not gaps and blocks[RATE:].all() and furthest_apart(blocks) < 0.03


def test_a_side_that_goes_away_does_not_hold_up_the_other():
    blocks, gaps = heard(device(0, 30), device(1, 10))
    assert len(blocks) > 28.9 * RATE and blocks[RATE:, 0].all()
    assert (round(gaps[0].start), round(gaps[-1].end)) == (10, 29)
    assert not heard(device(0, 30), device(1, 10), may_be_silent=(False, True))[1]


@pytest.mark.parametrize("fault", [{"speed": 0.99}, {"speed": 1.01}, {"held_up": (0, 3)}, {"held_up": (10, 13)}])
def test_a_device_that_is_alone_keeps_every_sample(fault):
    blocks, gaps = heard(device(0, 60, **fault), may_be_silent=[False])
    sent = np.concatenate([block for *_, block in device(0, 60, **fault)])
    assert not gaps and np.array_equal(blocks[blocks > 0], sent)


def test_a_device_that_is_alone_gets_a_gap_where_it_lost_audio():
    _, gaps = heard(device(0, 60, speed=0.99, missing=(50, 52)), may_be_silent=[False])
    assert [(gap.start, gap.end, gap.channel) for gap in gaps] == [
        (pytest.approx(49.5, abs=0.2), pytest.approx(51.5, abs=0.2), None)
    ]


def test_stretching_keeps_the_level_of_a_high_sound():
    blocks = tone(5100, 5).reshape(10, -1, 1)
    longer = np.concatenate([stretched(block, len(block) + 2) for block in blocks])
    assert longer[:6400].reshape(-1, 160).std(axis=1) == pytest.approx(blocks.std(), rel=0.02)
