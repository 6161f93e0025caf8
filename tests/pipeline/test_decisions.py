"""Each of the pipeline's decisions, on a model for which it alone makes the difference."""

import threading

import numpy as np
import pytest

from parakeet_cli import Gap, Model, Overlap
from parakeet_cli.about import EXAMPLE
from parakeet_cli.models.calibration import OverlapProbe
from parakeet_cli.models.features import EncoderInput, features_of
from parakeet_cli.pipeline import encoder as window_encoder
from parakeet_cli.pipeline.confidence import choose_words
from parakeet_cli.pipeline.language import DetectedLanguage, turned_out_unknown
from parakeet_cli.pipeline.levels import LevelHistory, Vad
from parakeet_cli.pipeline.words import DecodedWord
from tests import scripted
from tests.pipeline.test_repair import Slips, Steerable, drifting, model_of, spelling
from tests.places import read
from tests.scripted import FRAME, PITCHES, RATE, SENTENCES, hush, speak, tone

CHUNKINGS = pytest.mark.parametrize("chunking", ["pauses", "fixed"])


@pytest.fixture
def stretches(monkeypatch):
    """All that reaches the encoder."""
    seen = []
    monkeypatch.setattr(window_encoder, "EncoderInput", lambda *fields: seen.append(EncoderInput(*fields)) or seen[-1])
    return seen


def test_a_stop_at_a_seam_goes_if_the_next_window_carries_the_sentence_on():
    audio = speak("_ One two three four five six. _0.64 two three four five nine ten. _")
    assert (
        Model(scripted.loaded()).transcribe(audio, center=4).text
        == "One two three four five six, two three four five nine ten."
    )


@pytest.mark.parametrize(("is_name", "written"), [(False, "five seven"), (True, "five Seven")])
def test_a_capital_after_a_seam_stays_only_on_a_name(is_name, written):
    class Opens(scripted.Transducer):
        """After another word, it likes the capital of "Seven" only if that is a name."""

        def predict(self, token, memory):
            return (*super().predict(token, memory)[:1], token != self.blank)

        def joint(self, frame, prediction):
            scores, memory = super().joint(frame, prediction)
            scores[6 if is_name else 8] += 3 * prediction[1]
            return scores, memory

    audio = speak("_ One two three four two five _0.64 Seven three four five nine ten. _")
    assert written in model_of(transducer=Opens()).transcribe(audio, center=4).text


class Bilingual:
    """The first six words are English, and the others French."""

    bands = 128

    def encode(self, features, steering, cancel):
        frames = scripted.Encoder().frames(features, cancel)
        is_french = np.maximum.accumulate(frames[:, 0]) > 5
        return frames, np.column_stack([~is_french, is_french, 0 * is_french]).astype(np.float32)


@CHUNKINGS
def test_a_window_is_split_where_the_language_changes(chunking):
    audio = speak("_ One two three four five six. _0.4 Seven eight, nine nine eight, ten. _")
    transcript = model_of(encoder=Bilingual(), vectors=Steerable.vectors).transcribe(audio, chunking=chunking)
    assert [word.language for word in transcript.words] == ["en"] * 6 + ["fr"] * 6


@pytest.mark.parametrize(("missed", "span"), [(2, (1.6, 2.08)), (8, (4.48, 4.96))])
def test_a_word_that_is_missed_on_either_side_of_a_change_of_language_is_a_gap(missed, span):
    class Skips(Bilingual):
        def encode(self, features, steering, cancel):
            frames, hidden = super().encode(features, steering, cancel)
            frames[frames[:, 0] == missed, 0] = -1
            return frames, hidden

    parts = "_ One two", "four five six. _0.4 Seven eight,", "Seven eight, ten. _"
    audio = np.concatenate(
        [speak(parts[0]), tone(PITCHES[2], 6), speak(parts[1]), tone(PITCHES[8], 6), speak(parts[2])]
    )
    transcript = model_of(encoder=Skips(), vectors=Steerable.vectors).transcribe(audio)
    assert {word.language for word in transcript.words} == {"en", "fr"} and transcript.gaps == (Gap(*span),)


def test_overlaps_on_both_sides_of_a_change_of_language_are_reported():
    class Always:
        def probabilities(self, hidden):
            return np.ones(len(hidden), np.float32)

    model = model_of(encoder=Bilingual(), vectors=Steerable.vectors, overlap_probe=Always())
    transcript = model.transcribe(speak("_ One two three four five six. _0.4 Seven eight, nine Seven eight, ten. _"))
    assert {word.language for word in transcript.words} == {"en", "fr"}
    assert all(any(o.start <= word.start < o.end for o in transcript.overlaps) for word in transcript.words)


def test_a_short_window_leans_on_the_language_before_it():
    class Wavering:
        bands = 128

        def encode(self, features, steering, cancel):
            frames = scripted.Encoder().frames(features, cancel)
            return frames, np.tile(np.float32([0, 1, 0] if len(frames) > 30 else [1, 0.9, 0]), (len(frames), 1))

    model = model_of(encoder=Wavering(), vectors=Steerable.vectors)
    assert model.transcribe(speak("_ ten. _")).language == "en"
    assert model.transcribe(speak("_ One two three four five six. _20 ten. _")).words[-1].language == "fr"


def test_fixed_windows_are_refused_steered_and_skipped_like_any_other():
    audio = speak("_ One three six. _")
    assert drifting([0, 1, 0], 0.95).transcribe(audio, chunking="fixed").text == "One three six."
    assert drifting([0, 1, 0], 0.95).transcribe(audio, chunking="fixed", repair=False).text == "One the six."
    refused = drifting([0, 0, 1], 0.75).transcribe(speak("_ " + SENTENCES), chunking="fixed")
    assert (refused.text, [gap.reason for gap in refused.gaps]) == ("", ["language"])
    Model(engine := scripted.loaded()).transcribe(hush(40), chunking="fixed")
    assert not engine.model.encoder.lengths


def test_fixed_windows_carry_the_decoders_state():
    fresh = []

    class Counting(scripted.Transducer):
        def predict(self, token, memory):
            fresh.append(memory is None)
            return super().predict(token, memory)

    model_of(transducer=Counting()).transcribe(speak("two three _0.2 " * 40), chunking="fixed", repair=False)
    assert sum(fresh) == 1


@pytest.mark.parametrize("seconds", [1.6, 4.8, 9.6])
def test_retries_encode_at_most_three_times_the_window(seconds):
    engine = scripted.loaded(deaf_over=0)
    Model(engine).transcribe(speak("_ " + "two three " * round(seconds / 0.8) + "_"))
    first, *retries = engine.model.encoder.lengths
    assert 2 * first < sum(retries) <= 3 * first and engine.stats.frames["repaired"] == sum(retries)


def test_music_gets_only_a_short_try():
    engine = scripted.loaded()
    transcript = Model(engine).transcribe(np.concatenate([hush(1), tone(350, 110), hush(1)]))
    assert len(engine.model.encoder.lengths) == 2 and [gap.speech for gap in transcript.gaps] == [False]


@CHUNKINGS
def test_a_quiet_voice_is_raised_to_near_the_others(stretches, chunking):
    speech = read(EXAMPLE)[: 3 * RATE]
    Model(scripted.loaded()).transcribe(np.concatenate([speech, speech / 50, speech]), chunking=chunking)
    loud, quiet = (stretches[0].samples[at * RATE // 2 :][: 2 * RATE].std() for at in (1, 7))
    assert 0.2 < quiet / loud < 1


def test_digital_zeros_do_not_reach_the_encoder(stretches):
    Model(scripted.loaded()).transcribe(np.pad(speak("_0.2 One two six. _0.2"), RATE))
    assert stretches[0].samples.all()


def test_padding_is_the_stretchs_own_background_and_its_edge_fades():
    features, hops = features_of(EncoderInput(speak("_0.4 One two")[:-FRAME], (0, 4)), 128)
    band = features[:, scripted.BANDS[1]]
    assert len(hops) == 8 * 18 and band[-32:].max() < 0 < band[-50] and band[-50] > band[-38] > band[-34]


def test_a_second_reading_is_slower(stretches):
    model_of(transducer=Slips(0.75)).transcribe(speak("_ One three six. _"))
    assert stretches[0].speed == 1 > stretches[1].speed


def test_two_doubtful_readings_that_differ_are_both_dropped():
    class Babbles(Slips):
        def joint(self, frame, prediction):
            scores, memory = super().joint(frame, prediction)
            scores[:12] = np.roll(scores[:12], 3 * len(encoder.lengths))
            return scores, memory

    encoder = scripted.Encoder()
    transcript = model_of(encoder=encoder, transducer=Babbles(0.5)).transcribe(speak("_ One two four _"))
    assert (transcript.text, len(transcript.gaps)) == ("", 1)


def test_an_unsure_word_in_still_sound_is_invented():
    class Still(scripted.Encoder):
        def frames(self, features, cancel):
            return super().frames(features, cancel) * np.float32([1, 1, 1, 0]) + np.float32([0, 0, 0, 1000])

    audio = np.concatenate([hush(1), tone(PITCHES[0], 30), hush(1)])
    texts = [model_of(encoder=Still(), transducer=Slips(sure)).transcribe(audio).text for sure in (0.82, 0.95)]
    assert texts == ["", "One"]


def test_the_surer_word_is_chosen_only_between_words_at_the_same_time():
    first = [DecodedWord("a", 0, 2, 0.9), DecodedWord("cat", 5, 8, 0.6), DecodedWord("sat", 9, 12, 0.9)]
    second = [first[0], DecodedWord("cap", 5, 8, 0.95), first[2]._replace(confidence=0.5)]
    assert choose_words(first, second) == [first[0], second[1], first[2]]
    assert choose_words(first[:1], [first[0]._replace(start=30, end=32, confidence=1)])[0].start == 30


class Crowded:
    """Its middle layer shows two voices from "three" to "five"."""

    bands = 128

    def encode(self, features, steering, cancel):
        frames = scripted.Encoder().frames(features, cancel)
        latest = np.maximum.accumulate(frames[:, 0])
        return frames, ((latest >= 2) & (latest <= 4)).astype(np.float32)[:, None]


def test_an_overlap_is_reported():
    probe = OverlapProbe(np.float32([[20]]), np.float32([0]), np.float32([1]), np.float32([-10]))
    model = model_of(encoder=Crowded(), overlap_probe=probe)
    transcript = model.transcribe(speak("_ One two three four five eight, nine nine ten. _"))
    assert len(transcript.words) == 9 and transcript.overlaps == (Overlap(1.44, 2.96),)


def test_a_language_rules_out_other_scripts():
    model = model_of(vocabulary=spelling(two="два"))
    assert ["два" in model.transcribe(speak("_ two _"), language=code).text for code in ("ru", "en")] == [True, False]


def test_a_single_missed_word_is_a_gap():
    class Skips(scripted.Encoder):
        def frames(self, features, cancel):
            frames = super().frames(features, cancel)
            frames[(frames[:, 0] == 2) & (len(self.lengths) == 1), 0] = -1
            return frames

    audio = np.concatenate([speak("_ One two"), tone(PITCHES[2], 6), speak("four six. _")])
    transcript = model_of(encoder=Skips()).transcribe(audio)
    assert transcript.text == "One two four six." and [(gap.start, gap.speech) for gap in transcript.gaps] == [
        (1.6, True)
    ]


def test_a_brief_word_that_was_heard_but_not_believed_is_a_gap():
    class Once(scripted.Encoder):
        def frames(self, features, cancel):
            self.deaf_over = 0 if self.lengths else 1000
            return super().frames(features, cancel)

    transcript = model_of(encoder=Once(), transducer=Slips(0.5)).transcribe(speak("_ two _"))
    assert (transcript.text, transcript.gaps) == ("", (Gap(0.8, 1.12),))


def test_the_last_window_is_flushed():
    class Late(scripted.Transducer):
        """It has one more word for the last frame, but jumps over that frame."""

        def joint(self, frame, prediction):
            scores, memory = super().joint(frame, prediction)
            scores[-1] = 30 * (frame[2] == encoder.lengths[0] - 2)
            scores[9] = 30 * (frame[2] == encoder.lengths[0] - 1 and prediction[0][2] != frame[2])
            return scores, memory

    encoder = scripted.Encoder()
    assert model_of(encoder=encoder, transducer=Late()).transcribe(speak("_ One two _")).text == "One two ten."


def test_a_language_without_a_vector_is_told_by_its_spelling():
    model = model_of(encoder=Bilingual(), vectors=Steerable.vectors, vocabulary=spelling(two="ikke"))
    assert model.transcribe(speak("_ One two six. _")).language == "da"


def test_a_sure_scrap_does_not_replace_a_foreign_sentence():
    class Scrap(Steerable):
        def encode(self, features, steering, cancel):
            frames, hidden = super().encode(features, steering, cancel)
            frames[(frames[:, 0] > 0) & (steering is not None), 0] = -1
            return frames, hidden

    transducer = Slips(0.95)
    model = model_of(
        transducer=transducer,
        encoder=Scrap([0, 1, 0], transducer),
        vectors=Steerable.vectors,
        vocabulary=spelling(five="the"),
    )
    assert model.transcribe(speak("_ One three two four six. _")).text == "One the two four six."


def test_long_pauses_are_not_encoded_and_the_words_keep_their_times():
    engine = scripted.loaded()
    transcript = Model(engine).transcribe(speak("_ One two three _2.4 four five _1.2 six. _"))
    assert [word.start for word in transcript.words] == [0.8, 1.2, 1.6, 4.4, 4.8, 6.4]
    assert sum(engine.model.encoder.lengths) <= 30 + 4 * 4  # the words, and four frames of each pause


def rows(*runs):
    """Measures from (decibels, periodicity, frames)."""
    return np.float32([[*[db] * 6, periodic] for db, periodic, frames in runs for _ in range(frames)])


@pytest.mark.parametrize(("periodicity", "is_raised"), [(0.8, True), (0.1, False)])
def test_rustling_is_not_raised_as_a_quiet_voice_is(periodicity, is_raised):
    history = LevelHistory()
    history.extend(rows((0, 0.8, 60), *[(-60, 0, 4), (-30, periodicity, 6)] * 4, (0, 0.8, 60)))
    assert history.gains(range(160)).any() == is_raised


def test_the_echo_of_a_word_is_no_voice_but_a_later_quiet_answer_is():
    vad = Vad()
    voiced = [vad.push(row) for row in rows((-70, 0, 20), (0, 0.8, 5), (-35, 0.8, 3), (-70, 0, 10), (-35, 0.8, 3))]
    assert (voiced[24], voiced[26], voiced[-1]) == (True, False, True)


def test_a_draft_that_speech_overtakes_is_cancelled():
    began, stopped = threading.Event(), threading.Event()

    def wait_once(features, cancel):
        if not began.is_set():
            cancel.on_set(stopped.set)
            began.set()
            stopped.wait(2)

    with Model(scripted.loaded(before=wait_once)).stream(live=True) as stream:
        stream.feed(speak("_ One two _0.08"))
        assert began.wait(30)
        stream.feed(speak("three")[: 3 * FRAME])
        assert stopped.is_set()


def test_a_streams_first_words_are_not_refused_as_an_unknown_language_but_later_ones_are():
    def heard(script):
        with drifting([0, 0, 1], 0.75).stream(live=True) as stream:
            events = stream.feed(speak(script)) + stream.finish()
        return scripted.text(events), {event.reason for event in events if isinstance(event, Gap)}

    assert heard("_ One two six. _2") == ("One two six.", set())
    assert heard("_ One two four six. Seven eight, nine ten. _3 One two six. _2") == ("", {"language"})


def test_a_second_reading_that_loops_does_not_outvote_the_first():
    def reading(text, confidence):
        return [DecodedWord(word, 2 * at, 2 * at + 2, confidence) for at, word in enumerate(text.split())]

    first, loop = reading("live up", 0.5), reading("the menus of " * 4, 0.9)
    assert choose_words(first, loop) == first and choose_words(first, loop[:3]) == loop[:3]


@pytest.mark.parametrize(
    ("identified", "earlier", "confidence", "is_refused"),
    [
        (DetectedLanguage("es", may_be_unknown=True), None, 0.7, True),
        (DetectedLanguage("es", may_be_unknown=True), "en", 0.7, True),
        (DetectedLanguage("es", may_be_unknown=True), None, 0.85, False),
        (DetectedLanguage("es", may_be_unknown=True), "es", 0.7, False),
        (DetectedLanguage("en", may_be_unknown=True), None, 0.7, False),
        (DetectedLanguage("es"), None, 0.7, False),
        (DetectedLanguage(None, may_be_unknown=True), "en", 0.7, False),
        (DetectedLanguage(None, may_be_unknown=True), None, 0.83, True),
    ],
)
def test_a_doubtful_phrase_in_a_new_language_is_made_up(identified, earlier, confidence, is_refused):
    def before():
        return earlier
        yield

    words = [DecodedWord("la", n, n + 1, confidence) for n in range(5)]
    with pytest.raises(StopIteration) as stop:
        next(turned_out_unknown(words, identified, before()))
    assert stop.value.value == is_refused
