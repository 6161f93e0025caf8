"""Models with the real one's faults, and what the pipeline does about each."""

from dataclasses import replace

import numpy as np
import pytest

from parakeet_cli import Model
from parakeet_cli.engine.loading import Engine, Setup
from parakeet_cli.models.calibration import LanguageVectors
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.confidence import choose_words
from parakeet_cli.pipeline.words import DecodedWord
from tests import scripted
from tests.scripted import SENTENCES, WORDS, speak


def model_of(**parts):
    return Model(Engine(replace(scripted.model(), **parts), "scripted", Setup(), ("en", "fr", "ru")))


def spelling(**changes):
    return Vocabulary([*(f"▁{changes.get(word, word)}" for word in WORDS), "<blank>"])


class Slips(scripted.Transducer):
    """While `is_unsure`, it has about this confidence, and writes "five" for "three"."""

    is_unsure = True

    def __init__(self, confidence):
        self.score = np.log(len(WORDS) * confidence / (1 - confidence))

    def joint(self, frame, prediction):
        scores, memory = super().joint(frame, prediction)
        if self.is_unsure:
            scores[: len(WORDS)] *= self.score / 20
            scores[[2, 4]] = scores[[4, 2]]
        return scores, memory


def test_an_unsure_window_is_read_a_second_time():
    transducer = Slips(0.75)
    encoder = scripted.Encoder(before=lambda *_: setattr(transducer, "is_unsure", not encoder.lengths))
    assert (
        model_of(encoder=encoder, transducer=transducer).transcribe(speak("_ One three six. _")).text
        == "One three six."
    )


def test_text_in_another_script_is_decoded_again_in_each():
    class Misled(scripted.Transducer):
        """It slightly prefers a Cyrillic first word, and after that one is unsure of the rest."""

        def predict(self, token, memory):
            return (*super().predict(token, memory)[:1], token == 4)

        def joint(self, frame, prediction):
            scores, memory = super().joint(frame, prediction)
            scores[4] = scores[0] * 1.01
            scores[: len(WORDS)] /= 10 if prediction[1] else 1
            return scores, memory

    model = model_of(transducer=Misled(), vocabulary=spelling(five="Уан"))
    assert model.transcribe(speak("_ One six. _"), repair=False).text == "One six."


def test_a_stretch_that_only_hiss_brings_back_is_repaired():
    class Stubborn(scripted.Encoder):
        """It hears a stretch only when that comes again with the same edges and other samples."""

        def __init__(self):
            super().__init__()
            self.seen = {}

        def frames(self, features, cancel):
            earlier = self.seen.setdefault(len(features), features)
            self.deaf_over = 0 if np.array_equal(earlier, features) else 1000
            return super().frames(earlier, cancel)

    assert model_of(encoder=Stubborn()).transcribe(speak("_2 One two three six. _2")).text == "One two three six."


def test_one_missed_word_is_a_gap():
    class Skips(scripted.Encoder):
        def frames(self, features, cancel):
            frames = super().frames(features, cancel)
            frames[frames[:, 0] == 2, 0] = -1
            return frames

    long_word = scripted.tone(scripted.PITCHES[2], 6)
    transcript = model_of(encoder=Skips()).transcribe(
        np.concatenate([speak("_ One two"), long_word, speak("four six. _")])
    )
    assert transcript.text == "One two four six." and [(gap.start, gap.end) for gap in transcript.gaps] == [(1.6, 2.08)]


class Steerable:
    """Its middle layer shows `spoken`, and only steering to French makes its decoder sure."""

    bands = 128
    vectors = LanguageVectors(
        ("en", "fr"),
        0,
        np.zeros(3, np.float32),
        np.zeros((1, 3), np.float32),
        np.eye(2, 3, dtype=np.float32),
        (0,),
        np.eye(2, 3, dtype=np.float32)[:, None],
    )

    def __init__(self, spoken, transducer):
        self.spoken, self.transducer = spoken, transducer

    def encode(self, features, steering, cancel):
        self.transducer.is_unsure = steering is None or not steering[0, 1]
        frames = scripted.Encoder().frames(features, cancel)
        return frames, np.tile(np.float32(self.spoken), (len(frames), 1))


def drifting(spoken, confidence):
    transducer = Slips(confidence)
    return model_of(
        transducer=transducer,
        encoder=Steerable(spoken, transducer),
        vectors=Steerable.vectors,
        vocabulary=spelling(five="the"),
    )


@pytest.mark.parametrize("language", [None, "auto", "French", "fr-CA"])
def test_text_that_slides_into_english_is_held_to_its_language(language):
    transcript = drifting([0, 1, 0], 0.95).transcribe(speak("_ One three six. _"), language=language)
    assert (transcript.text, transcript.language, transcript.segments[0].language) == ("One three six.", "fr", "fr")


def test_a_language_that_the_model_does_not_know_is_a_gap():
    transcript = drifting([0, 0, 1], 0.75).transcribe(speak("_ " + SENTENCES))
    assert (transcript.text, transcript.language, [gap.reason for gap in transcript.gaps]) == ("", None, ["language"])


def test_fast_encodes_less_and_keeps_the_clock():
    runs = [scripted.loaded(), scripted.loaded()]
    plain, fast = (Model(run).transcribe(speak("_ " + SENTENCES * 3), fast=bool(n)).words for n, run in enumerate(runs))
    assert [w.start for w in fast] == pytest.approx([w.start for w in plain], abs=0.161)
    assert sum(runs[1].model.encoder.lengths) < 0.8 * sum(runs[0].model.encoder.lengths)


@pytest.mark.parametrize(("confidence", "stays"), [(0.75, True), (0.5, False)])
def test_a_credible_phrase_stays_although_the_second_reading_dropped_it(confidence, stays):
    phrase = [DecodedWord(text, 5 * at, 5 * at + 4, confidence) for at, text in enumerate(["That", "looks", "nice."])]
    rest = [DecodedWord("Right.", 40, 44, 0.9)]
    assert choose_words(phrase + rest, rest) == phrase * stays + rest
