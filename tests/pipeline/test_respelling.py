"""Which corrections are learnt, and which words a term then takes the place of."""

import numpy as np
import pytest

from parakeet_cli import Word
from parakeet_cli.align.corrections import corrections_in
from parakeet_cli.pipeline.respelling import Respeller
from parakeet_cli.pipeline.sounds import stored_form, unit_rows
from parakeet_cli.pipeline.words import DecodedWord, text_of
from parakeet_cli.text.glossary import Sound, Term

WIDTH, FRAMES = 640, 8
SOUND = unit_rows(np.random.default_rng(0).standard_normal((FRAMES, WIDTH)))


def learnt(written, corrected, language="en"):
    lead = "this is what was said on that day, when"
    words = [Word(text, n, n + 1, 1.0, language=language) for n, text in enumerate(f"{lead} {written} {lead}".split())]
    return [found[:2] for found in corrections_in(f"{lead} {corrected} {lead}".split(), words)]


@pytest.mark.parametrize(
    ("written", "corrected", "terms"),
    [
        ("um, shiv on's", "Siobhan's", [("Siobhan", "shiv on")]),
        ("Gunter Ziner,", "Gunther Zeiner,", [("Gunther", "Gunter"), ("Zeiner", "Ziner")]),
        ("he took symostatin", "he takes simvastatin", [("simvastatin", "symostatin")]),
        ("youtube", "YouTube", [("YouTube", "youtube")]),
        ("C O P D", "COPD", [("COPD", "C O P D")]),
        ("fifty two", "forty-two", []),
        ("fifteen", "1500", []),
        ("they was produced", "they were introduced", []),
        ("on Sunday", "on Monday", []),
        ("she", "Wilhelmina", []),
        ("a topmast", "topmasts", []),
        ("mm-hmm", "mhm", []),
    ],
)
def test_only_names_and_rare_terms_are_learnt(written, corrected, terms):
    assert learnt(written, corrected) == terms


def test_grammar_is_not_learnt_where_words_have_many_forms():
    assert learnt("befolkningen", "befolkningerne", "da") == learnt("Сервадак", "Сервадака", "ru") == []
    assert learnt("Leiter", "Leute", "de") == []


def respelt(text, term, misheard_as, cosine=0.9, confidence=0.95, language="en", model="m"):
    """The words between slashes have a sound with this cosine to the term's."""
    before, inside, after = (part.split() for part in text.split("/"))
    bounds = [*range(0, 4 * len(before), 4), *np.linspace(0, FRAMES + 1, len(inside) + 1).astype(int) + 4 * len(before)]
    bounds += [bounds[-1] + 4 * (n + 1) for n in range(len(after))]
    texts = before + inside + after
    words = [DecodedWord(text, *bounds[n : n + 2], confidence, language, 2) for n, text in enumerate(texts)]
    frames = unit_rows(np.random.default_rng(1).standard_normal((bounds[-1], WIDTH)))
    own = slice(4 * len(before), 4 * len(before) + FRAMES)
    frames[own] = cosine * SOUND + np.sqrt(1 - cosine**2) * frames[own]
    known = Term(term, (), (misheard_as,), (Sound("m", stored_form(SOUND), WIDTH),))
    return text_of(Respeller({known: [term]}, model).respelt(words, frames, np.arange(len(frames))))


@pytest.mark.parametrize(
    ("text", "term", "misheard_as", "language", "result"),
    [
        ("to /Servedack,/ who", "Servadac", "Cervadak", "en", "to Servadac, who"),
        ('to /"Servedack\'s"/ men', "Servadac", "Cervadak", "en", 'to "Servadac\'s" men'),
        ("to /serva dack/ at", "Servadac", "Cervadak", "en", "to Servadac at"),
        ("the /Jensens/ left", "Jenson", "Jensen", "en", "the Jensons left"),
        ("so. /Symastatin/ is", "simvastatin", "symostatin", "en", "so. Simvastatin is"),
        ("de /l'ibuprophène/ et", "ibuprofène", "ibuprophaine", "fr", "de l'ibuprofène et"),
        ("к /Сирвадаку/ и", "Сервадак", "Сервадаг", "ru", "к Сервадаку и"),
        ("с /Дабрыной/ и", "Добрына", "Дабрына", "ru", "с Добрыной и"),
        ("к /Сервадаку/ и", "Сервадак", "Сервадаг", "ru", "к Сервадаку и"),
    ],
)
def test_a_term_is_found_by_its_sound_and_keeps_the_ending_and_the_marks(text, term, misheard_as, language, result):
    assert respelt(text, term, misheard_as, language=language) == result


def test_an_ordinary_word_needs_a_much_better_match_and_a_common_one_stays():
    assert respelt("an /elementary/ or", "alimentary", "elementary", cosine=0.8) == "an elementary or"
    assert respelt("an /elementary/ or", "alimentary", "elementary", cosine=0.8, confidence=0.4) == "an alimentary or"
    assert respelt("a /kind/ of", "kine", "kind", cosine=0.97) == "a kind of"
    assert respelt("the /hazel/ tree", "Hazel", "Haysel") == "the hazel tree"
    assert respelt("and /Mentelin/ at", "Vindelin", "Vindalin", cosine=0.74) == "and Mentelin at"
    assert respelt("and /forty/ at", "Forti", "forty", confidence=0.4) == "and forty at"


def test_another_model_goes_by_the_spellings_that_are_no_words():
    assert respelt("to /Cervadak/ and", "Servadac", "Cervadak", model=None) == "to Servadac and"
    assert respelt("to /Servedack/ and", "Servadac", "Cervadak", model=None) == "to Servedack and"
    assert respelt("an /elementary/ or", "alimentary", "elementary", model=None) == "an elementary or"


def test_a_rare_word_that_was_once_wrong_stays_where_the_sound_is_another():
    assert respelt("he /peeped/ in", "puked", "peeped", cosine=0.75) == "he peeped in"


def test_the_longest_spelling_wins_and_marks_between_a_terms_own_words_stay():
    terms = Term("Bora"), Term("Bora Bora Air", ("bora bora heir",)), Term("New York")
    words = [DecodedWord(text, n, n + 1, 1.0) for n, text in enumerate(["bora", "bora", "heir", "is", "new,", "york"])]
    found = Respeller({term: [term.text] for term in terms}, None).respelt(words)
    assert text_of(found) == "Bora Bora Air is New, York" and found[0].original == "bora bora heir"
