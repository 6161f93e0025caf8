"""A microphone each: channels, tracks and files."""

import json

import numpy as np
import pytest
import soundfile
import soxr

from parakeet_cli.about import EXAMPLE
from parakeet_cli.audio.crosstalk import Crosstalk
from parakeet_cli.audio.sides import Side, line_up, offset_of, side_by_side
from parakeet_cli.events import Gap
from tests.places import ffmpeg, read
from tests.scripted import RATE, hush, speak

AGENT, CALLER = "_2 One two three six. _3.2 four five six. _2.4", "_4 Seven eight, nine ten. _3.2 Seven ten. _0.8"
CALL = "agent: One two three six.\ncaller: Seven eight, nine ten.\nagent: Four five six.\ncaller: Seven ten.\n"


def late(samples, seconds):
    return np.pad(samples, (round(seconds * RATE), 0))[: len(samples)]


@pytest.fixture
def sides(recording):
    """Each with a hiss of its own."""
    return recording("agent.wav", AGENT), recording("caller.wav", speak(CALLER) + hush(10.4, seed=5) - hush(10.4))


def test_each_file_is_a_speaker(parakeet, sides):
    assert parakeet("transcribe", "--conversation", *sides) == (0, CALL, "")
    assert parakeet("transcribe", "--conversation", *sides, "--rename", "agent=Ana").out == CALL.replace("agent", "Ana")
    assert " 2 4.000 1.520 <NA> <NA> caller " in parakeet("transcribe", "--conversation", *sides, "-f", "rttm").out
    parakeet("transcribe", "--conversation", sides[0]).refused(2, "2 to 64 files")
    parakeet("transcribe", "--conversation", *sides, "-o", sides[1], "-f", "txt", "--overwrite").refused(
        4, "is an input"
    )


def test_sides_that_take_turns_only_if_they_ended_together_are_lined_up(parakeet, sides, recording):
    recording("caller.wav", read("caller.wav")[2 * RATE :])
    ran = parakeet("transcribe", "--conversation", *sides)
    assert ran.out == CALL and "caller begins 2.00 s late" in ran.err


def test_a_damaged_side_ends_early_and_the_other_goes_on(parakeet, sides):
    sides[0].write_bytes(sides[0].read_bytes()[: 10 * RATE])
    ran = parakeet("transcribe", "--conversation", *sides)
    assert ran.code == 1 and "agent.wav is cut off" in ran.err and ran.out.endswith("ten.\nSeven ten.\n")


def test_tracks_and_channels_can_be_named(parakeet, sides):
    titles = "-metadata:s:0", "title=agent", "-metadata:s:1", "title=caller"
    ffmpeg("-i", sides[0], "-i", sides[1], "-map", 0, "-map", 1, "-c", "flac", *titles, "call.mka")
    assert parakeet("transcribe", "call.mka", "--split-tracks") == (0, CALL, "")
    assert "--split-tracks" in parakeet("transcribe", "call.mka", "--split-channels").err
    soundfile.write("call.wav", np.stack([read(side) for side in sides], axis=1), RATE)
    parakeet("transcribe", "call.wav", "--split-channels", "-o", "call.json")
    names = "--rename", "1=agent", "--rename", "2=caller"
    assert (
        parakeet("render", "call.json", *names)
        == (0, CALL.replace("Four", "four"), "")  # the names come too late to make whole turns
        == parakeet("transcribe", "call.wav", "--split-channels", *names)
    )
    assert json.loads(parakeet("render", "call.json", *names, "-f", "json").out)["segments"][0]["channel"] == 1


@pytest.mark.parametrize("both", [False, True])
def test_the_offset_is_found_where_the_sides_overhear_each_other(both):
    speech = read(EXAMPLE)
    one, two = np.pad(speech, (0, len(speech))), np.pad(speech[::-1], (len(speech), 0))
    first, second = one + both * 0.1 * late(two, 0.2), two + 0.1 * late(one, 0.2) + hush(len(one) / RATE)
    assert offset_of(second[3 * RATE :], first) / RATE == pytest.approx(3 if both else 2.8, abs=0.01)
    assert offset_of(speech[::-1], speech) is None


@pytest.mark.parametrize(("delay", "gain"), [(0.04, 0.5), (0.3, 0.5), (0.5, 0.1)])
def test_an_echo_is_taken_out_and_its_source_is_left(delay, gain):
    far = np.pad(read(EXAMPLE), (0, RATE))
    block = np.stack([far, gain * late(far, delay) + hush(len(far) / RATE) / 10], axis=1)
    left = Crosstalk(2).push(block, last=True)
    assert np.array_equal(left[:, 0], far) and left[:, 1].std() < 0.05 * block[:, 1].std()


def test_the_same_words_in_another_voice_are_no_echo():
    far = read(EXAMPLE)
    near = 0.4 * late(np.interp(np.arange(len(far)) * 0.93, np.arange(len(far)), far), 0.2).astype(np.float32)
    assert Crosstalk(2).push(np.stack([far, near], axis=1), last=True)[:, 1].std() > 0.97 * near.std()


def overheard_call(seconds):
    """The near side, which overhears the far one, and the far side. Bursts of noise stand for speech."""
    random, turn = np.random.default_rng(1), np.arange(seconds * RATE) // (RATE // 2) % 16
    noise = np.convolve(random.normal(0, 0.1, len(turn)), np.hanning(24) / 4, "same").astype(np.float32)
    far, near = noise * (turn < 8), noise * np.isin(turn, (10, 11))
    return near + 0.25 * late(far, 0.1) + hush(seconds) / 10, far


@pytest.mark.parametrize(
    ("loser", "speed"),
    [
        (0, 1.001),
        (1, 0.999),
        *(pytest.param(*case, marks=pytest.mark.slow) for case in [(0, 1), (1, 1), (0, 0.999), (1, 1.001)]),
    ],
)
def test_recorders_are_kept_in_step_when_clocks_drift_and_one_loses_a_second(loser, speed):
    recorded = list(overheard_call(160))
    recorded[1] = soxr.resample(recorded[1], RATE, RATE * speed)
    recorded[loser] = np.delete(recorded[loser], slice(66 * RATE, 67 * RATE))
    sides = [Side(iter([samples[:, None]]), None) for samples in recorded]
    line_up(sides)
    assert max(side.delay for side in sides) < 0.12 * RATE  # the echo's own delay
    items = list(side_by_side(sides, 0, share_a_clock=False))
    (gap,) = (item for item in items if isinstance(item, Gap))
    assert gap.channel == loser + 1 and (gap.start, gap.end) == pytest.approx((66, 67), abs=0.4)
    near, far = np.concatenate([item for item in items if not isinstance(item, Gap)]).T
    assert abs(len(near) / RATE - 160) < 0.4
    for second in (9, 73, 153):  # the far side speaks, and the near one has only its echo
        part = slice(second * RATE, (second + 2) * RATE)
        assert near[part].std() < 0.05 * far[part].std()


def test_clicks_on_both_sides_move_neither():
    recorded = list(overheard_call(30))
    recorded[0][round(22.3 * RATE)] = recorded[1][round(23.1 * RATE)] = 1
    items = list(side_by_side([Side(iter([samples[:, None]]), None) for samples in recorded], 0, share_a_clock=False))
    assert not any(isinstance(item, Gap) for item in items) and sum(map(len, items)) == 30 * RATE
