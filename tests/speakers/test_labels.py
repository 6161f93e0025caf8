import json
from concurrent.futures import CancelledError, Future
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pytest

from parakeet_cli import EndOfUtterance, Model, Options, Word, Words, add_speakers, render
from parakeet_cli.bench.speakers import Turn, score_speakers
from parakeet_cli.speakers.clusters import Clusters, unit
from parakeet_cli.speakers.labelling import FileLabeller, _Embedded, _speaker_of_each_word
from parakeet_cli.transcript.segments import BySegment
from tests import scripted
from tests.models.graphs import write_voice

ANA, BOB, CAT = (
    "One two three One two three One _2 ",
    "Seven eight, nine Seven nine eight, ten. _2 ",
    "five café " * 4 + "_2 ",
)
TALK = "_ " + ANA + BOB + ANA + CAT + BOB


@pytest.fixture(autouse=True)
def speaker_model_file(own_folder, monkeypatch, recording):
    monkeypatch.setenv("PARAKEET_SPEAKER_MODEL", str(write_voice(Path("voice.onnx"))))
    recording("talk.wav", TALK)


def names(text):
    return [line.partition(":")[0] for line in text.splitlines() if ":" in line]


def test_speakers_are_numbered_in_order_of_first_speech_and_no_word_changes(parakeet):
    plain, labelled = (
        json.loads(parakeet("transcribe", "talk.wav", "-f", "json", *f).out) for f in ([], ["--speakers"])
    )
    assert [segment["speaker"][-1] for segment in labelled["segments"]] == list("12132")
    assert all(word["speaker"] == s["speaker"] for s in labelled["segments"] for word in s["words"])
    assert labelled["text"].lower().replace(".", "") == plain["text"].lower().replace(".", "")
    assert "speaker" not in plain["segments"][0]


@pytest.mark.parametrize("flags", [[], ["--start", "4"], ["--split-channels"]])
def test_render_adds_the_speakers_that_transcribe_finds(parakeet, flags):
    parakeet("transcribe", "talk.wav", *flags, "-o", "saved/talk.json")
    wanted = parakeet("transcribe", "talk.wav", *flags, "--speakers", "-f", "md", "--rename", "Speaker 1=Ana")
    assert parakeet("render", "saved/talk.json", "--speakers", "-f", "md", "--rename", "Speaker 1=Ana") == wanted
    assert "Ana:" in wanted.out and "Speaker 3:" in wanted.out
    Path("talk.wav").unlink()
    parakeet("render", "saved/talk.json", "--speakers").refused(1, "cannot find talk.wav")


def test_the_api_adds_speakers_and_tidies():
    model, options = Model(scripted.loaded()), Options(speakers=True, speaker_model="voice.onnx")
    assert add_speakers(model.transcribe("talk.wav"), "talk.wav", options) == model.transcribe("talk.wav", options)
    samples = scripted.speak("_ Seven café ten. _2")
    tidied = model.transcribe(samples, options, language="en", digits=True, rename={"Speaker 1": "Ana"})
    assert (tidied.text, tidied.words[0].speaker) == ("7 café 10.", "Ana")
    stream = model.stream(live=True, language="en", digits=True)
    events = stream.feed(samples) + stream.finish()
    assert [event.text for event in events if isinstance(event, EndOfUtterance)] == ["7 café 10."]


def test_the_api_takes_a_conversation(recording):
    sides = [recording("ana.wav", "_ One two _4"), recording("bo.wav", "_3 nine ten. _")]
    transcript = Model(scripted.loaded()).transcribe(sides, conversation=True)
    assert render(transcript) == "ana: One two.\nbo: Nine ten.\n"


def test_the_count_can_be_capped(parakeet):
    assert set(names(parakeet("transcribe", "talk.wav", "--max-speakers", 2).out)) == {"Speaker 1", "Speaker 2"}


def test_a_known_voice_gets_its_name_in_every_file_and_a_stranger_never(parakeet, recording):
    recording("clip.wav", BOB * 2), recording("in/a.wav", TALK), recording("in/b.wav", "_ " + CAT * 2)
    assert parakeet("transcribe", "in", "-o", "out/", "--voice", "Bob=clip.wav").code == 0
    assert names(Path("out/a.txt").read_text("utf-8")) == ["Speaker 1", "Bob", "Speaker 1", "Speaker 2", "Bob"]
    assert names(Path("out/b.txt").read_text("utf-8")) == ["Speaker 1"]


@pytest.mark.parametrize(
    ("flags", "code", "phrase"),
    [
        (["--voice", "clip.wav"], 2, "Ana=ana.wav"),
        (["--voice", "Bob=missing.wav"], 1, "missing.wav"),
        (["--voice", "Bob=quiet.wav"], 1, "under 1 s"),
        (["--max-speakers", 0], 2, "--max-speakers"),
        (["--speakers", "--speaker-model", "talk.wav"], 3, "talk.wav"),
        (["--speakers", "--speaker-model", "missing.onnx"], 3, "--speaker-model"),
    ],
)
def test_a_mistake_is_found_before_the_speech_model_is_fetched(command, recording, flags, code, phrase):
    recording("quiet.wav", np.zeros(48_000))
    command("transcribe", "talk.wav", *flags, store=scripted.never_fetched).refused(code, phrase)


@pytest.mark.parametrize(("script", "expected"), [("_3", ""), ("_ ten. _", "Speaker 1: Ten.\n")])
def test_silence_and_one_word(parakeet, recording, script, expected):
    assert parakeet("transcribe", recording("a.wav", script), "--speakers")[:2] == (0, expected)


def test_each_format_shows_the_speaker(parakeet):
    assert parakeet("transcribe", "talk.wav", "--speakers", "-f", "all", "-o", "out/").code == 0
    out = {path.suffix[1:]: path.read_text("utf-8") for path in Path("out").glob("[!.]*") if path.suffix != ".docx"}
    assert out["rttm"].splitlines()[0] == "SPEAKER talk 1 0.800 2.720 <NA> <NA> Speaker_1 <NA> <NA>"
    assert out["tsv"].splitlines()[0].endswith("text\tspeaker") and out["tsv"].count("\tSpeaker 2\n") == 2
    assert (
        "\n<v Speaker 3>Five" in out["vtt"] and "\nSpeaker 3: Five" in out["srt"] and "] Speaker 3:** Five" in out["md"]
    )
    assert out["rttm"] == parakeet("transcribe", "talk.wav", "-f", "rttm").out


def test_live_utterances_are_labelled_as_they_are_printed(spawn):
    pcm = (scripted.speak(TALK) * 32767).astype("<i2").tobytes()
    out, _ = spawn("stream-mic", "--input", "-", "--speakers").communicate(pcm, timeout=60)
    assert [name[-1] for name in names(out.decode())] == list("12132")


def test_a_live_answer_of_little_over_a_second_can_be_a_new_speaker():
    stream = Model(scripted.loaded()).stream(live=True, speakers=True, speaker_model=Path("voice.onnx"))
    events = stream.feed(scripted.speak("_ " + ANA + "Seven eight, nine ten. _2")) + stream.finish()
    assert [event for event in events if isinstance(event, Words)][-1].words[-1].speaker == "Speaker 2"


def test_the_api_gives_speakers_for_files_and_streams():
    model, options = Model(scripted.loaded()), {"speakers": True, "speaker_model": Path("voice.onnx")}
    stream = model.stream(live=True, **options)
    events = stream.feed(scripted.speak(TALK)) + stream.finish()
    live = [word.speaker for event in events if isinstance(event, Words) for word in event.words]
    assert live == [word.speaker for word in model.transcribe("talk.wav", **options).words] and len(set(live)) == 3


def test_bench_scores_against_an_rttm(parakeet):
    Path("talk.rttm").write_text(parakeet("transcribe", "talk.wav", "-f", "rttm").out.replace("Speaker_3", "Speaker_1"))
    Path("manifest.jsonl").write_text(json.dumps({"audio_filepath": "talk.wav", "rttm_filepath": "talk.rttm"}))
    figures = json.loads(parakeet("bench", "manifest.jsonl", "--json").out)
    assert (figures["speaker_words"], figures["wrong_speaker"], figures["speaker_count_error"]) == (36, 22.22, 1)
    Path("talk.rttm").write_text("SPEAKER talk 1 soon")
    parakeet("bench", "manifest.jsonl").refused(1, "talk.rttm line 1")


def test_either_speaker_is_right_in_an_overlap_under_the_best_mapping():
    words = [Word("a", time, time + 1, 1, speaker=name) for time, name in enumerate("xxyxyy")]
    assert score_speakers(words, [Turn(0, 4, "Ana"), Turn(2, 6, "Bob")]) == (0, 6)
    assert score_speakers(words, [Turn(0, 2, "Ana"), Turn(2, 5, "Bob")]) == (1, 5)


def test_hours_of_noisy_pieces_of_four_voices_stay_four():
    random, clusters = np.random.default_rng(0), Clusters()
    voices = unit(random.normal(size=(4, 256)))
    for index in random.integers(4, size=3000):
        clusters.add(unit(voices[index] + random.normal(0, 0.05, 256)), 2.5)
    assert sorted((clusters.speakers(2, None) @ voices.T).argmax(axis=1)) == [0, 1, 2, 3]


@pytest.mark.parametrize(("pieces", "count"), [(2, 1), (30, 2)])
def test_a_brief_cluster_needs_less_likeness_to_be_the_same_speaker(pieces, count):
    clusters, voice, other = Clusters(), np.array([0.7, 0.0]), np.array([0.38, 0.59])  # a cosine of 0.54
    for embedding in [voice] * 40 + [other] * pieces:
        clusters.add(embedding, 2.0)
    assert len(clusters.speakers(2, None)) == count


@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_count_can_be_given(parakeet, count):
    assert len(set(names(parakeet("transcribe", "talk.wav", "--num-speakers", count).out))) == count


def test_a_given_count_parts_voices_that_would_pass_for_one():
    clusters = Clusters()
    for embedding in [np.array([1.0, 0.0]), np.array([0.8, 0.6])] * 10:
        clusters.add(embedding, 2.0)
    assert (len(clusters.speakers(2)), len(clusters.speakers(2, most=2, least=2))) == (1, 2)


@pytest.mark.parametrize("cut_in", ["_0.2 nine nine eight, _0.2", "Seven nine eight, One"])
def test_a_cut_in_without_a_stop_goes_to_its_own_speaker(parakeet, recording, cut_in):
    recording("a.wav", TALK + f"One two three two {cut_in} two three two _2")
    assert names(parakeet("transcribe", "a.wav", "--speakers", "--language", "en").out)[-3:] == [
        "Speaker 1",
        "Speaker 2",
        "Speaker 1",
    ]


@pytest.mark.parametrize("live", [False, True])
def test_no_replacement_runs_from_one_speaker_to_the_next(live):
    audio, options = (
        scripted.speak("_ " + ANA.replace("_2", "_0.48") + BOB),
        {"speakers": True, "speaker_model": "voice.onnx"},
    )
    options["replacements"] = {"one seven": "XX", "two three": "YY"}
    if live:
        text = scripted.text(scripted.transcribe(scripted.loaded(), audio, **options))
    else:
        text = Model(scripted.loaded()).transcribe(audio, **options).text
    assert "YY" in text and "XX" not in text


@pytest.mark.parametrize(
    ("first", "short", "speaker"), [("two.", "Okay.", 1), ("have?", "No,", 1), ("much,", "no.", 0)]
)
def test_a_word_that_tells_little_of_its_voice_goes_by_its_wording(first, short, speaker):
    voices = np.eye(2, dtype=np.float32)
    heard = [(first, voices[0]), (short, np.array([0.2, 0.17])), ("And", voices[1])]
    items = [_Embedded([Word(text, 2 * n, 2 * n + 1, 1)], None, voice) for n, (text, voice) in enumerate(heard)]
    assert list(_speaker_of_each_word(items, voices)) == [0, speaker, 1]


@pytest.mark.parametrize(("seconds", "cosine", "count"), [(12, 0.6, 2), (12, 0.75, 1), (3, 0.55, 1)])
def test_two_voices_down_one_line_are_told_apart_in_half_a_minute(seconds, cosine, count):
    """Pieces are noisier than their means, so these all stay apart in the linkage."""
    clusters = Clusters()
    for mean in ([1, 0], [cosine, (1 - cosine**2) ** 0.5]):
        clusters.add(np.float32(0.7) * np.array(mean, np.float32), seconds)
    assert len(clusters.speakers(2)) == count


def test_waiting_for_the_last_embeddings_ends_when_the_engine_cancels_them():
    embedding, errors = Future(), []
    audio = SimpleNamespace(of=lambda *_: None)
    labeller = FileLabeller(BySegment([None], 1), audio, lambda _: embedding, None, Options())
    labeller.push(Words((Word("One.", 0, 1, 1),)))

    def finish():
        try:
            labeller.finish()
        except CancelledError as error:
            errors.append(error)

    (thread := Thread(target=finish, daemon=True)).start()
    embedding.cancel(), thread.join(10)
    assert errors
