import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_cli import EndOfUtterance, Gap, Model, Partial, Progress, Words
from parakeet_cli.pipeline.confidence import is_credible
from parakeet_cli.pipeline.words import DecodedWord
from tests.scripted import FRAME, RATE, SENTENCES, hush, loaded, said, speak, text, tone, transcribe, words

MODES = [{}, {"chunking": "fixed"}, {"live": True}, {"eou": True}]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.parametrize("mode", MODES)
@settings(max_examples=15)
@given(st.lists(st.sampled_from(["two", "three", "four", "five", "nine", "_0.3", "_"]), min_size=1, max_size=90))
def test_every_word_comes_once_and_in_order(mode, script):
    found = words(transcribe(loaded(), speak(" ".join(["_", *script])), **mode))
    assert [word.text.strip(".,").lower() for word in found] == said(" ".join(script)).split()
    times = [time for word in found for time in (word.start, word.end)]
    assert times == sorted(times)


@pytest.mark.parametrize("mode", MODES)
def test_block_size_and_workers_change_nothing(mode):
    samples = speak(SENTENCES * 4 + "_3 " + "two three " * 25)
    runs = [transcribe(loaded(workers), samples, block, **mode) for workers, block in ((1, 159), (4, 4001), (2, 10**7))]
    assert runs[0] == runs[1] == runs[2] and len(words(runs[0])) == 90


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
@pytest.mark.parametrize("past", [0.1, 0.3, 0.5, 1, 2])
def test_speech_that_ends_just_after_a_boundary_keeps_its_last_words_once(chunking, past):
    script = f"_{past} " + "two three " * 13 + "nine ten."
    assert text(transcribe(loaded(), speak(script), chunking=chunking)) == said(script)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("count", [0, 1, 159])
def test_a_few_samples_give_an_empty_transcript(mode, count):
    assert not only(Words | Gap | EndOfUtterance, transcribe(loaded(), tone(600, 1)[:count], **mode))


def test_word_times_keep_a_pause():
    found = words(transcribe(loaded(), speak("_ One six. _2 Seven ten. _")))
    assert [(word.start, word.end) for word in found] == [(0.8, 1.12), (1.2, 1.52), (3.6, 3.92), (4.0, 4.32)]


def test_after_an_hour_the_last_word_has_not_drifted():
    stream, minute = Model(loaded()).stream(), speak("_58.4 One two three six.")
    found = words([event for _ in range(60) for event in stream.feed(minute)] + stream.finish())
    assert (len(found), found[-1].start) == (240, 3599.6)


def test_a_stream_keeps_nothing_of_what_it_has_reported():
    stream, part, kept = Model(loaded(1)).stream(eou=True), speak(SENTENCES * 20), []
    tracemalloc.start()
    for _ in range(5):
        stream.feed(part)
        while stream.poll(0.2):
            pass
        kept.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert kept[-1] - kept[0] < part.nbytes / 4


def test_progress_never_passes_a_word_that_is_still_to_come():
    reached = 0
    for event in transcribe(loaded(), speak(SENTENCES * 8)):
        assert not isinstance(event, Words) or event.start >= reached
        reached = event.time if isinstance(event, Progress) else reached
    assert reached == 44.8


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
def test_repair_finds_what_a_whole_window_dropped(chunking):
    events = transcribe(loaded(deaf_over=110), speak(SENTENCES * 2), chunking=chunking)
    assert text(events) == said(SENTENCES * 2) and not only(Gap, events)


@pytest.mark.parametrize("faults", [({"deaf_over": 0}, True), ({"deaf_over": 40}, False)])
def test_what_stays_without_words_is_a_gap_with_its_times(faults):
    events = transcribe(loaded(**faults[0]), speak("_2 " + SENTENCES), repair=faults[1])
    assert (text(events), only(Gap, events)) == ("", [Gap(2.0, 6.72)])


@pytest.mark.parametrize(
    ("script", "confidence", "speech", "believed"),
    [
        ("and so on", 0.75, False, True),
        ("and so on", 0.55, True, False),
        ("Go.", 0.75, True, True),
        ("Go.", 0.75, False, False),
        ("Oh, yeah.", 0.86, True, False),
        ("Yeah.", 0.97, False, True),
        ("the wheel of " * 4, 0.85, True, False),
        ("no " * 9, 0.98, True, True),
    ],
)
def test_unsure_and_looping_repairs_are_not_believed(script, confidence, speech, believed):
    assert is_credible([DecodedWord(word, 0, 1, confidence) for word in script.split()], speech) is believed


@pytest.mark.parametrize("live", [False, True])
def test_silence_hum_and_noise_cost_the_encoder_next_to_nothing(live):
    for sound in (np.zeros(60 * RATE, np.float32), 50 * hush(60), tone(50, 750) + hush(60)):
        engine = loaded()
        assert not only(Words | Gap | EndOfUtterance, transcribe(engine, sound, live=live))
        assert sum(engine.model.encoder.lengths) < 20


def lines(events):
    marked = " ".join(e.text if isinstance(e, Words) else "|" for e in only(Words | EndOfUtterance, events))
    return [line.strip() for line in marked.split("|")[:-1]]


@pytest.mark.parametrize("mode", [{"live": True}, {"eou": True}])
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("One two six. _2 Seven ten.", ["One two six.", "Seven ten."]),
        ("One two _0.3 three _0.4 four _0.5 six. _2", ["One two three four six."]),
        ("_ One _2 Seven _2 ten. _2", ["One", "Seven", "ten."]),
        ("One six. _0.9 Seven nine _0.9 ten.", ["One six.", "Seven nine ten."]),
    ],
)
def test_utterances_end_at_pauses_and_sooner_after_a_finished_sentence(mode, script, expected):
    assert [line.lower().replace(".", "") for line in lines(transcribe(loaded(), speak(script), **mode))] == [
        line.lower().replace(".", "") for line in expected
    ]


def test_the_wait_can_be_set():
    assert len(lines(transcribe(loaded(), speak("One six. _2 Seven ten."), live=True, eou_silence=4))) == 1


def test_a_marker_needs_no_audio_after_its_wait():
    stream = Model(loaded()).stream(live=True)
    events = stream.feed(speak("_ One café six. _0.8"))
    for _ in range(3):
        events += stream.poll(5)
    assert lines(events) == ["One café six."]


def test_noise_that_starts_and_stays_does_not_hold_an_utterance_open():
    events = transcribe(loaded(), np.concatenate([speak("_ One two six."), 20 * hush(30)]), live=True)
    assert [marker.time < 4 for marker in only(EndOfUtterance, events)] == [True]


def test_markers_change_no_word():
    samples = speak((SENTENCES + "_2 ") * 5)
    assert words(transcribe(loaded(), samples, eou=True)) == words(transcribe(loaded(), samples))


def test_a_partial_guesses_at_open_speech():
    stream = Model(loaded()).stream(live=True)
    stream.feed(speak("_ One two three four")[:-FRAME])
    deadline = time.monotonic() + 30
    while not (guesses := only(Partial, stream.poll(0.01))):
        assert time.monotonic() < deadline
    assert guesses[0].text == "One two three four"
