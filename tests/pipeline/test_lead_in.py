"""A short window is heard after the latest speech."""

import numpy as np
import pytest

from parakeet_cli import Model
from parakeet_cli.models.interface import Token
from parakeet_cli.pipeline.lead_in import SpokenWord, is_short, tokens_after_lead_in, with_lead_in
from tests import scripted
from tests.pipeline.test_repair import model_of
from tests.scripted import SENTENCES, hush, said, speak, text, transcribe, words


class NeedsMore(scripted.Encoder):
    """It hears a word only beside others."""

    def frames(self, features, cancel):
        frames = super().frames(features, cancel)
        if (frames[:, 0] >= 0).sum() < 2:
            frames[:, 0] = -1
        return frames


class PassesOver(scripted.Encoder):
    """It hears "nine" only on its own."""

    def frames(self, features, cancel):
        frames = super().frames(features, cancel)
        frames[(frames[:, 0] == 8) & ((frames[:, 0] >= 0).sum() > 1), 0] = -1
        return frames


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("encoder", [NeedsMore, PassesOver])
def test_a_lone_answer_comes_once_and_at_its_own_time(encoder, live):
    with model_of(encoder=encoder()).stream(live=live) as stream:
        events = stream.feed(speak("_ One two six. _20 nine _20 ten. _")) + stream.finish()
    lone = [(word.text, word.start) for word in words(events)[3:]]
    assert lone == [("Nine", 22.0), ("Ten." if live else "ten.", 42.4)]


@pytest.mark.parametrize(
    ("later", "has_lead_in"),
    [(speak("Seven ten."), True), (speak(said(SENTENCES)), False), (speak("Seven ten.") / 25 + hush(0.8), False)],
    ids=["short", "long", "faint"],
)
def test_only_a_short_window_that_would_not_be_drowned_pays_for_it(later, has_lead_in):
    engine, first = scripted.loaded(), speak("_ " + said(SENTENCES) + " _4")
    events = transcribe(engine, np.concatenate([first, later, hush(2)]), live=True)
    extra = engine.model.encoder.lengths[-1] - len(later) // scripted.FRAME
    assert text(events).endswith("ten. Seven ten.") == (len(later) < 20_000)
    assert 40 < extra < 60 if has_lead_in else extra < 15


def test_hotwords_are_searched_after_a_lead_in_too():
    transcript = Model(scripted.loaded()).transcribe(speak("_ One two six. _20 Seven ten. _"), hotwords=["Seven"])
    assert transcript.text == "One two six. Seven ten."


class Early(scripted.Encoder):
    """It gives each word two frames before it is said, as the real one may."""

    def frames(self, features, cancel):
        frames = super().frames(features, cancel)
        if len(frames) > 40:
            frames[:, :2] = np.roll(frames[:, :2], -2, axis=0)
        return frames


def test_a_first_word_straight_after_digital_silence_is_not_taken_for_the_lead_ins():
    samples = np.concatenate([speak("_ One two three four five six. _"), np.zeros(320_000), speak("Seven ten. _")])
    assert model_of(encoder=Early()).transcribe(samples.astype(np.float32)).text.endswith("six. Seven ten.")


@pytest.mark.parametrize(
    ("frames", "last_key", "own"),
    [((30, 40, 45), "today", 2), ((30, 40, 45), "which", 1), ((30, 40, 45), "else", 1), ((20, 30, 45), "today", 1)],
)
def test_a_word_timed_within_the_lead_in_is_kept_if_it_follows_the_last_word_of_that(frames, last_key, own):
    tokens = [Token(index, frame, 1, 1.0, False) for index, frame in enumerate(frames)]
    assert len(tokens_after_lead_in(tokens, [" today?", " Which", " card"], 43, last_key)) == own


def test_speech_beside_a_bang_is_neither_taken_for_short_nor_cut_off():
    earlier, samples = speak("One two six."), np.concatenate([speak(SENTENCES), np.full(2560, 30, np.float32)])
    assert is_short(samples, 140) and not is_short(samples, 140, (SpokenWord("six", earlier),))
    assert with_lead_in(earlier, samples)[1] <= 0
