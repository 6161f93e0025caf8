"""Faults of the model itself, which the pipeline has to make up for."""

import re
from dataclasses import replace

import numpy as np
import pytest

from parakeet_cli import EndOfUtterance, Options, Words
from parakeet_cli.bench.scoring import score
from parakeet_cli.text.languages import alphabets_in, has_english
from tests.places import manifest, read, speech
from tests.scripted import RATE, hush, tone

pytestmark = pytest.mark.real


def joined(rows):
    return np.concatenate([row["samples"] for row in rows]), " ".join(row["text"] for row in rows)


def zeros(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def part(samples, start, end):
    return samples[round(start * RATE) : round(end * RATE)]


def letters(text):
    return re.findall(r"[\w']+", text.lower())


@pytest.fixture(scope="module")
def talk(utterances):
    return joined(utterances("clean", "1221-135766"))[0]


@pytest.fixture(scope="module")
def aligned():
    """A recording, and the true times of its words."""
    row = manifest(speech("word-times"))[0]
    return read(row["path"]), row["words"]


@pytest.mark.parametrize(
    ("seconds", "before", "after"), [(2.2, 0, 0.4), (12, 0, 1), (12, 0, 3), (3, 0.3, 0), (3, 1, 0)]
)
def test_zeros_around_speech_change_no_word(model, talk, seconds, before, after):
    clip = part(talk, 0, seconds)
    padded = np.concatenate([zeros(before), clip, zeros(after)])
    assert letters(model.transcribe(padded).text) == letters(model.transcribe(clip).text) != []


@pytest.mark.parametrize("start", [3, 17, 31, 45, 59, 73])
def test_a_clip_that_starts_in_mid_sentence_is_never_empty(model, utterances, start):
    samples, _ = joined(utterances("clean", "1320-122612"))  # the voice that the model drops most
    assert len(model.transcribe(part(samples, start, start + 6)).words) >= 8


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
@pytest.mark.parametrize("past", [0.1, 0.8, 2])
def test_speech_that_ends_just_after_a_boundary_keeps_its_last_words_once(model, utterances, chunking, past):
    row = utterances("clean", "1221-135766")[0]
    clip = part(row["samples"], 0, model.transcribe(row["samples"]).words[-1].end)[-round((11.2 + past) * RATE) :]
    clip = np.concatenate([hush(11.2 + past - len(clip) / RATE), clip])
    assert letters(model.transcribe(clip, Options(chunking=chunking)).text)[-4:] == letters(row["text"])[-4:]


def test_quiet_audio_gives_the_words_of_loud_audio(model, talk):
    clip = np.concatenate([part(talk, 0, 39.9), hush(2), part(talk, 39.9, 42.2)])
    quiet = clip * 0.026 / np.abs(clip).max()
    assert letters(model.transcribe(quiet).text) == letters(model.transcribe(clip).text) != []


@pytest.mark.parametrize("sound", ["applause", "music"])
def test_a_loud_sound_over_a_seam_loses_no_sentence(model, utterances, sound):
    samples, text = joined(utterances("clean", "1320-122612")[:3])
    noise = read(speech("non-speech/Kevin_MacLeod_-_Vibe_Ace.ogg"))[: 9 * RATE] if sound == "music" else hush(9)
    samples[5 * RATE : 14 * RATE] += noise * samples.std() / noise.std() / 2
    assert score(text, model.transcribe(samples).text).longest_lost_run < 5


@pytest.mark.parametrize("center", [3.2, 3.6, 4, 4.4])
def test_a_long_word_across_a_seam_comes_whole_once_and_in_its_case(model, utterances, center):
    row = next(row for row in utterances("clean", "1221-135766") if "GENERALLY ACCOMPANIED" in row["text"])
    text = model.transcribe(row["samples"], Options(center=center)).text
    assert [text.count(f" {word}") for word in ("inexplicable", "malicious", "generally", "accompanied")] == [1] * 4


def test_one_word_in_half_a_second(model, aligned):
    samples, words = aligned
    word = next(word for word in words if word["word"] == "thanks")
    assert letters(model.transcribe(part(samples, word["start"], word["start"] + 0.5)).text) == ["thanks"]


def test_single_words_are_each_printed_live(model, aligned):
    samples, words = aligned
    chosen = [word for word in words if word["word"] in ("corpus", "slow", "thanks")]
    stream, events = model.stream(live=True), []
    for word in chosen:
        events += stream.feed(np.concatenate([hush(1), part(samples, word["start"], word["end"]), hush(1)]))
    events += stream.finish()
    assert letters(" ".join(event.text for event in events if isinstance(event, Words))) == [w["word"] for w in chosen]
    assert sum(isinstance(event, EndOfUtterance) for event in events) == 3


def test_word_starts_are_within_80_ms(model, aligned):
    samples, words = aligned
    heard = model.transcribe(samples).words
    errors = [
        min((abs(h.start - w["start"]) for h in heard if letters(h.text) == [w["word"]]), default=9) for w in words
    ]
    assert np.median(errors) <= 0.08


def test_music_animals_hum_and_noise_give_no_words(model, utterances):
    sounds = [row["samples"] for row in utterances("non-speech")] + [100 * hush(20), tone(50, 250) + hush(20)]
    assert [model.transcribe(sound).text for sound in sounds] == [""] * len(sounds)


def test_dialogue_over_music_keeps_its_words(model, utterances):
    text = model.transcribe(utterances("film", "45s")[0]["samples"]).text
    assert all(phrase in text for phrase in ("afraid of me", "Helen Cooper", "million weak spots", "one of those"))


def test_hotwords_mend_names_and_unrelated_ones_change_nothing(model, utterances):
    names = ("Dobryna", "Timascheff", "Servadac")
    unrelated = ("Kubernetes", "Okonkwo", "ibuprofen", "Captain Nemo", "Dobson", "Timothy", "yacht club")
    samples, text = joined([r for r in utterances("clean", "5105-28240") if re.search("DOBRY|TIMAS|SERVA", r["text"])])
    plain, listed, other = (model.transcribe(samples, Options(hotwords=words)).text for words in ((), names, unrelated))
    before, after = (sum(text.count(name.upper()) - said.count(name) for name in names) for said in (plain, listed))
    assert before >= 4 and 0 <= after <= before / 2
    assert other == plain


def test_a_four_word_phrase_stays_in_latin_letters(model, utterances):
    results = []
    for row in utterances("fleurs")[::3]:
        words = model.transcribe(row["samples"][: 8 * RATE]).words
        phrase = part(row["samples"], max(words[0].start - 0.2, 0), words[3].end)
        results.append(model.transcribe(phrase))
    # A second that is cut out of running speech may be too little to transcribe. It is then reported.
    with_text = [result for result in results if result.text or not result.gaps]
    assert len(with_text) >= 9 and all(alphabets_in(result.text) == {"LATIN"} for result in with_text)


def test_speech_outside_the_script_of_the_language_becomes_a_gap(model, talk):
    english, russian = (model.transcribe(part(talk, 0, 4), Options(language=code)) for code in ("en", "ru"))
    assert alphabets_in(english.text) == {"LATIN"} and not english.gaps
    assert (russian.text, [gap.end - gap.start > 2 for gap in russian.gaps]) == ("", [True])


def test_a_recording_may_change_language(model, utterances):
    rows = utterances("fleurs")[::10]
    text = model.transcribe(joined(rows)[0]).text
    assert len({row["lang"] for row in rows}) == 3 and score(joined(rows)[1], text, "de").wer < 15


def test_french_that_is_cut_in_mid_sentence_stays_french(model):
    transcript = model.transcribe(speech("fleurs/fleurs-fr-003.ogg"), start=2, end=8, repair=False)
    assert transcript.language == "fr" and "des cris" in transcript.text and not has_english(transcript.text)


def test_chinese_and_japanese_are_gaps_not_text(model, utterances):
    results = [model.transcribe(row["samples"]) for row in utterances("unsupported") if row["lang"][:2] in ("zh", "ja")]
    assert len(results) == 4 and all(result.gaps and not result.words for result in results)
    assert any(gap.reason == "language" for result in results for gap in result.gaps)


def test_a_language_without_a_vector_is_not_forced_into_its_neighbours(model, utterances, monkeypatch):
    samples, text = joined(utterances("languages", "pl-")[:6])
    with_vector, engine = score(text, model.transcribe(samples).text, "pl"), model._engine
    old, others = engine.model.vectors, [code != "pl" for code in engine.model.vectors.codes]
    codes = tuple(code for code in old.codes if code != "pl")
    vectors = replace(old, codes=codes, means=old.means[others], steering=old.steering[others])
    monkeypatch.setattr(engine, "model", replace(engine.model, vectors=vectors))
    assert score(text, model.transcribe(samples).text, "pl").wer <= with_vector.wer + 2


@pytest.mark.parametrize(("name", "breath"), [("61-70970-0036", 3.75), ("1320-122612-0005", 3.39)])
def test_a_pause_for_thought_does_not_end_a_dictated_sentence(model, name, breath):
    samples = read(speech(f"clean/{name}.flac"))
    paused = np.concatenate([hush(0.3), part(samples, 0, breath), hush(2), part(samples, breath, 99), hush(0.5)])
    stream = model.stream(live=True, eou_silence=30)
    words = [
        word for event in stream.feed(paused) + stream.finish() if isinstance(event, Words) for word in event.words
    ]
    after_pause = next(word for word in words if word.start > breath + 1)
    assert after_pause.text == "and"
