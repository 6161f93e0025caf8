"""The main behaviours on the real model, with recordings made from the example, synthesised, or from Debian."""

import re
from pathlib import Path

import numpy as np
import pytest

from parakeet_cli import EndOfUtterance, Gap, Words, render
from parakeet_cli.about import EXAMPLE
from parakeet_cli.bench.scoring import score
from tests.places import prompt, read, speaker_model_file, synthesised
from tests.scripted import RATE, hush

pytestmark = pytest.mark.real
SPEECH, TEXT = read(EXAMPLE), EXAMPLE.with_suffix(".txt").read_text("utf-8").strip()
PROMPTS = {  # of Debian's asterisk-core-sounds (CC BY-SA 3.0)
    "conf-onlyperson": "You are currently the only person in this conference.",
    "vm-intro": "Please leave your message after the tone. When done, hang up or press the pound key.",
    "conf-getpin": "Please enter the conference PIN number.",
    "conf-invalid": "That is not a valid conference number. Please try again.",
    "conf-kicked": "You have been kicked from this conference.",
    "agent-pass": "Please enter your password followed by the pound key.",
    "pbx-invalid": "I am sorry, that's not a valid extension. Please try again.",
    "ss-noservice": "The number you have dialed is not in service. Please check the number and try again.",
}
DIGITS = {
    "en": "one two three four five six seven eight nine ten",
    "ru": "один два три четыре пять шесть семь восемь девять десять",
    "it": "uno due tre quattro cinque sei sette otto nove dieci",
}


def letters(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.parametrize("fast", [False, True])
def test_a_long_recording_keeps_every_word_on_its_clock(model, fast):
    words = model.transcribe(np.tile(SPEECH, 4), fast=fast).words
    assert letters(" ".join(word.text for word in words)) == letters(TEXT) * 4
    assert words[-1].start - words[26].start == pytest.approx(3 * len(SPEECH) / RATE, abs=0.2)


@pytest.mark.parametrize("center", [2.4, 3.2])
def test_seams_inside_sentences_neither_double_nor_lose_a_word(model, center):
    assert letters(model.transcribe(SPEECH, center=center, context=1.2).text) == letters(TEXT)


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
def test_the_last_word_is_flushed_when_the_audio_stops_with_it(model, chunking):
    end = round(model.transcribe(SPEECH).words[-1].end * RATE)
    assert letters(model.transcribe(SPEECH[:end], chunking=chunking).text)[-2:] == ["the", "island"]


def test_repair_brings_back_what_cut_windows_drop(model):
    samples, text = np.tile(SPEECH, 2), f"{TEXT} {TEXT}"
    lost = [
        score(text, model.transcribe(samples, chunking="fixed", center=4, repair=on).text).deletions
        for on in (False, True)
    ]
    assert lost[1] <= 2 < lost[0]


def test_live_utterances_end_at_pauses(model):
    stream = model.stream(live=True)
    events = stream.feed(np.concatenate([SPEECH, hush(2), SPEECH, hush(2)])) + stream.finish()
    assert letters(" ".join(event.text for event in events if isinstance(event, Words))) == letters(TEXT) * 2
    ends = [word.end for e in events if isinstance(e, Words) for word in e.words if word.text == "island."]
    markers = [event.time for event in events if isinstance(event, EndOfUtterance)]
    assert len(ends) == 2 and all(any(0 < marker - end < 1 for marker in markers) for end in ends)


@pytest.mark.parametrize("decibels", [30, 40])
def test_a_quiet_speaker_beside_a_loud_one(model, decibels):
    first, rest = np.split(SPEECH, [round(3.3 * RATE)])
    samples = np.concatenate([first, rest * 10 ** (-decibels / 20), first])
    assert letters(model.transcribe(samples).text) == letters(TEXT) + letters(TEXT)[:8]


def test_spoken_digits_with_their_language(model):
    right = 0
    for language, names in DIGITS.items():
        for number, name in enumerate(names.split(), 1):
            right += letters(model.transcribe(prompt(language, f"digits/{number}"), language=language).text) == [name]
    assert right >= 27


@pytest.mark.parametrize(("number", "name"), [(6, "six"), (9, "nine"), (10, "ten")])
def test_a_lone_english_word_needs_no_flag(model, number, name):
    assert letters(model.transcribe(prompt("en", f"digits/{number}")).text) == [name]


def test_each_sentence_stays_in_its_language(model):
    segments = model.transcribe(np.concatenate([prompt(code, "conf-onlyperson") for code in ("ru", "en")])).segments
    assert [segment.language for segment in segments] == ["ru", "en"] and segments[1].text.endswith("this conference.")


def test_an_ordinal_does_not_end_a_sentence(model):
    transcript = model.transcribe(synthesised("Wir kommen am dritten Oktober nach Berlin.", "de"), language="de")
    assert [segment.text.endswith("Oktober nach Berlin.") for segment in transcript.segments] == [True]


def test_the_word_error_rate_on_telephone_prompts(model):
    samples = np.concatenate([part for name in PROMPTS for part in (prompt("en", name), hush(0.5))])
    assert score(" ".join(PROMPTS.values()), model.transcribe(samples).text).wer < 4


def test_a_script_is_aligned_and_what_was_not_said_or_not_written_is_named(model):
    first, _, last = TEXT.replace(". ", ".\n").splitlines()
    heard, script = model.transcribe(SPEECH).words, f"{first.replace('stairs', 'magnificent stairs')} {last}"
    aligned = model.align(SPEECH, script)
    assert aligned.text == script and [word.text for word in aligned.words if not word.aligned] == ["magnificent"]
    assert [word.start for word in aligned.words if word.aligned] == [word.start for word in (*heard[:8], *heard[18:])]
    assert aligned.gaps == (Gap(heard[8].start, heard[17].end, reason="unscripted"),)


def test_late_subtitles_are_moved_to_their_words(model):
    right = model.transcribe(SPEECH)
    Path("late.srt").write_text(render(model.transcribe(np.concatenate([hush(4), SPEECH])), "srt"))
    starts = [segment.start for segment in model.align(SPEECH, Path("late.srt")).segments]
    assert starts == pytest.approx([segment.start for segment in right.segments], abs=0.25)


def test_two_voices_are_told_apart_and_a_known_one_is_named(model):
    other = np.concatenate([prompt("en", name) for name in ("conf-onlyperson", "vm-intro")])
    samples = np.concatenate([SPEECH, other, SPEECH[: 3 * RATE]])
    words = model.transcribe(samples, voices={"Keeper": EXAMPLE}, speaker_model=speaker_model_file()).words
    assert [word.speaker for word in words] == ["Keeper"] * 27 + ["Speaker 1"] * (len(words) - 35) + ["Keeper"] * 8
