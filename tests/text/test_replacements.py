from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_cli import Model, Segment, Transcript, Word, Words, read_transcripts, render
from parakeet_cli.transcript.replacements import Replacements, Replacer
from tests import scripted
from tests.scripted import SENTENCES, speak


def words_of(text, language="en"):
    return tuple(Word(word, n, n + 1, 0.5, language=language) for n, word in enumerate(text.split()))


def written(text, language="en", **changes):
    return render(Transcript((Segment(words_of(text, language)),), (), 99, ""), **changes).strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"Open AI," not reopen air.', '"OpenAI," not reopen air.'),
        ("Gonna ask open-ai, I'm gonna.", "Going to ask OpenAI, I'm going to."),
        ("An open door, open ai labs.", "An open door, the lab."),
    ],
)
def test_whole_words_and_the_longest_phrase_in_any_case(text, expected):
    assert written(text, replacements={"open ai": "OpenAI", "Open AI labs": "the lab", "gonna": "going to"}) == expected


def test_a_word_that_is_deleted_leaves_its_capital_and_its_stop():
    text = "Um, that is fine. Well, um, we, um, left, um. Then it rained."
    expected = "That is fine. Well, we left. Then it rained."
    assert written(text, replacements={"um": ""}).split() == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "Hello, comma, are you there? Question mark. New paragraph. use a comma period",
            "Hello, are you there?\n\nUse a comma.",
        ),
        ("en", "The grace period expires next month period", "The grace period expires next month."),
        ("en", "I saw the dog period he ran period. see you", "I saw the dog.\nHe ran.\nSee you"),
        ("en", "he said colon open quote go period close quote", "he said: “go.”"),
        ("de", "Hallo Komma der Punkt ist gut Punkt neuer Absatz danke", "Hallo, der Punkt ist gut.\n\nDanke"),
        ("fr", "oui virgule tu viens point d'interrogation non point-virgule si", "oui, tu viens?\nNon; si"),
        ("es", "sí punto y coma no punto y aparte abrir interrogación qué cerrar interrogación", "sí; no.\n\n¿Qué?"),
    ],
)
def test_spoken_punctuation(language, text, expected):
    assert written(text, language, spoken_punctuation=True) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "We are launching a brand new line of shoes."),
        ("en", "Our new line sells, and his spring new line of hats does not."),
        ("en", "He has colon cancer, and was treated for colon, lung and skin disease."),
        ("en", "She had period pain during this period."),
        ("en", "It came to a full stop."),
        ("fr", "Il aime la pêche à la ligne, et il a deux points de retard."),
        ("de", "Wir treffen uns Punkt acht Uhr."),
        ("es", "Sufrió coma profundo hasta cierto punto."),
    ],
)
def test_the_name_of_a_mark_stays_where_it_may_be_an_ordinary_word(language, text):
    assert written(text, language, spoken_punctuation=True) == text


def test_a_phrase_keeps_what_an_apostrophe_joins_to_it():
    pairs = {"Jon": "John", "europe": "Union européenne", "don": "Donald", "open ai": "OpenAI"}
    assert written("Jon's, don't, open ai's", replacements=pairs) == "John's, don't, OpenAI's"
    assert written("L'europe et d’Europe.", "fr", replacements=pairs) == "L'Union européenne et d’Union européenne."


@given(
    st.lists(
        st.sampled_from(
            [
                "open",
                "ai",
                "new",
                "paragraph",
                "question",
                "mark",
                "comma",
                "a",
                "Go.",
                "quote",
                "close",
                "period",
                "line",
                "of",
                "ai's",
                "my",
                "um,",
                "Um.",
            ]
        ),
        min_size=1,
        max_size=14,
    )
)
@settings(max_examples=500)
def test_words_that_come_one_at_a_time_give_the_same_text(texts):
    replacements, words = (
        Replacements({"open ai": "OpenAI", "um": ""}, spoken_punctuation=True),
        words_of(" ".join(texts)),
    )
    replacer = Replacer(replacements, None)
    events = [event for word in words for event in replacer.push(Words((word,)))] + replacer.finish()
    assert scripted.words(events) == [word for _, word in replacements.rewrite(words)[0]]


def test_a_phrase_across_segments_keeps_its_times_everywhere(parakeet, recording):
    Path("list.txt").write_text("# names\r\n\r\nsix seven = 67\r\n", "utf-8-sig", newline="")
    parakeet("transcribe", recording("a.wav", SENTENCES), "-o", "plain.json")
    parakeet("transcribe", "a.wav", "--replacements", "list.txt", "-o", "direct.json")
    parakeet("render", "plain.json", "--replace", "six seven=67", "-o", "later.json")
    (direct,), (later,) = read_transcripts("direct.json"), read_transcripts("later.json")
    assert direct == later and replace(direct.words[5], language=None) == Word("67", 2, 3.52, 1)
    live = scripted.transcribe(
        scripted.loaded(), speak(SENTENCES), live=True, eou_silence=3, replacements={"six seven": "67"}
    )
    assert (
        scripted.text(live)
        == direct.text
        == Model(scripted.loaded()).transcribe("a.wav", replacements={"six seven": "67"}).text
    )


def test_a_bad_list_is_named_with_its_line(parakeet, recording):
    Path("list.txt").write_text("a=b\nc -> d\n")
    parakeet("transcribe", recording("a.wav"), "--replacements", "list.txt").refused(2, "list.txt line 2")
    Path("list.txt").write_text("a\n\n" + "b" * 327)
    parakeet("transcribe", "a.wav", "--hotwords", "list.txt").refused(2, "list.txt line 3")


@pytest.mark.parametrize(
    ("second", "expected"),
    [({}, "OpenAI"), ({"speaker": "Bo"}, "open ai"), ({"start": 3.5, "end": 4}, "open ai")],
    ids=["together", "another speaker", "after a pause"],
)
def test_a_phrase_is_one_speakers_and_has_no_long_pause(second, expected):
    first, last = (replace(word, speaker="Ana") for word in words_of("open ai"))
    rewritten, _ = Replacements({"open ai": "OpenAI"}, False).rewrite([first, replace(last, **second)])
    assert " ".join(word.text for _, word in rewritten) == expected
