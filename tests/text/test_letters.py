import pytest

from parakeet_cli.models.interface import Token
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.timeline import Origin, Timeline
from parakeet_cli.pipeline.words import words_from_tokens


def written(pieces, language, more=()):
    """Return the text of a model that emits these pieces, of which a space begins a word."""
    pieces = (" " + pieces).replace(" ", "|▁").split("|")[1:]
    vocabulary = Vocabulary([*pieces, *more, "<blank>"])
    words = words_from_tokens([Token(n, n, 1, 1.0) for n in range(len(pieces))], vocabulary)
    (event,) = Timeline(Origin(), None, vocabulary.letters).add_words([w._replace(language=language) for w in words])
    return event.text


@pytest.mark.parametrize(
    ("language", "emitted", "text"),
    [
        (None, "Ο άνθρωπο|, βλέποντα τη πόρτα|.", "Ο άνθρωπος, βλέποντας τη πόρτα."),
        ("el", "ο σιδερά και ο προπολογισμό", "ο σιδεράς και ο προϋπολογισμός"),
        ("ro", "Violena generează i mai multă violenă|.", "Violența generează și mai multă violență."),
        ("ro", "Spunei-mi poziia din Bucureti", "Spuneți-mi poziția din București"),
        ("ru", "Он жив|<unk>|т там ещ|<unk>|, как ос|<unk>|трик", "Он живёт там ещё, как осётрик"),
        ("ru", "|<unk>|жик и |<unk>|жик", "Ёжик и ёжик"),
        ("ru", "Он живт там", "Он живёт там"),
    ],
)
def test_lost_letters_are_restored(language, emitted, text):
    assert written(emitted, language) == text


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ro", "Tim i-a spus că i se pare a fi Carol I"),
        ("it", "i gatti"),
        ("ru", "Все в ВС, т.е. он"),
        ("el", "η πόρτα και ο πιο"),
    ],
)
def test_right_words_stay(language, text):
    assert written(text, language) == text


def test_a_model_that_can_write_the_letter_is_believed():
    assert written("Ο άνθρωπο", "el", more=["ς"]) == "Ο άνθρωπο"


def test_an_unknown_token_that_cannot_be_restored_is_shown():
    assert written("R|<unk>|D and |<unk> more", "en") == "R\ufffdD and \ufffd more"
