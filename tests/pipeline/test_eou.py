"""The wait after a word, and the probe that shortens it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from parakeet_cli import EndOfUtterance, Model, render
from parakeet_cli.engine.loading import Engine, Setup
from parakeet_cli.models.calibration import TurnProbe
from parakeet_cli.pipeline.eou import Endpointer
from parakeet_cli.pipeline.words import DecodedWord, Ending
from tests import scripted
from tests.scripted import speak


def wait_after(text, log_odds=None, mark=0.9, scale=1.0, fixed=None, language="en", quiet=True):
    endpointer = Endpointer(scale, fixed)
    for word in text.split():
        endpointer.add(DecodedWord(word, 0, 4, 1.0, language, ending=Ending(mark, quiet, log_odds)))
    return round((endpointer.advance(10_000) - 4) * 0.08, 2)


def test_the_wait_follows_the_mark_and_the_encoders_evidence():
    by_mark = wait_after("hurt?"), wait_after("hurts."), wait_after("hurts.", mark=0.5), wait_after("started, um")
    assert by_mark == tuple(sorted(set(by_mark))) and (by_mark[0], by_mark[-1]) == (0.24, 2.0)
    assert wait_after("hurts.", log_odds=4) == 0.24 < wait_after("hurts.", log_odds=-4) == 2.0
    assert wait_after("hurt?", quiet=False) > 1  # the speaker was heard to go on
    assert wait_after("It hurts when I walk.", log_odds=-4) == 0.8 < wait_after("It hurts here. Okay so.", log_odds=-4)
    assert wait_after("No.") == wait_after("Yes.")  # which is no abbreviation


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [
        ("is 617.", False),
        ("is six one seven.", False),
        ("617. 555.", False),
        ("617. 555. 0123.", True),
        ("617-555-0123.", True),
        ("I'm 39.", True),
        ("in 2015 too.", True),
    ],
)
def test_half_a_telephone_number_gets_a_long_wait(text, is_whole):
    wait = wait_after(text, log_odds=9)
    assert wait == 0.24 if is_whole else wait > 1


def test_the_waits_can_be_scaled_or_fixed():
    assert (wait_after("um", scale=2), wait_after("um", fixed=0.8), wait_after("hurt?", fixed=0.8)) == (4, 0.8, 0.8)


class Telling:
    """Its middle layer shows that a turn is over once "six." has been said."""

    bands = 128

    def encode(self, features, steering, cancel):
        frames = scripted.Encoder().frames(features, cancel)
        latest = [next((token for token in frames[at::-1, 0] if token >= 0), -1) for at in range(len(frames))]
        return frames, np.where(np.equal(latest, 5), 1, -1).astype(np.float32)[:, None]


@pytest.fixture
def model():
    probe = TurnProbe(np.float32([0] * 8 + [8, 0]), np.float32(0))
    return Model(Engine(replace(scripted.model(), encoder=Telling(), turn_probe=probe), "m", Setup(), ("en",)))


TALK = "_ One café six. _0.4 Seven ten. _1.2 café six. _ "


def test_a_turn_that_is_over_ends_at_once_and_one_that_is_not_outlasts_a_long_pause(model):
    with model.stream(live=True) as stream:
        events = stream.feed(speak(TALK)) + stream.finish()
    assert render(events) == "One café six. [EOU]\nSeven ten.\nCafé six. [EOU]\n"
    ends = [line for line in map(json.loads, render(events, "jsonl").splitlines()) if line["type"] == "eou"]
    assert [end["time"] for end in ends] == [2.16, 5.36] and all(end["probability"] > 0.9 for end in ends)


def test_final_words_do_not_wait_for_the_marker(model):
    with model.stream(live=True) as stream:
        events = stream.feed(speak("_ Seven ten. _0.8"))
        for _ in range(3):
            events += stream.poll(5)
    assert scripted.text(events) == "Seven ten." and not any(isinstance(event, EndOfUtterance) for event in events)


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
def test_a_file_has_the_ends_of_live_speech(model, chunking):
    with model.stream(live=True) as stream:
        events = stream.feed(speak(TALK * 5)) + stream.finish()
    live = [(event.time, event.probability) for event in events if isinstance(event, EndOfUtterance)]
    transcript = model.transcribe(speak(TALK * 5), eou=True, chunking=chunking)
    assert [(s.eou_time, s.eou_probability) for s in transcript.segments if s.eou] == live and len(live) == 10
    assert transcript.words == model.transcribe(speak(TALK * 5), chunking=chunking).words
