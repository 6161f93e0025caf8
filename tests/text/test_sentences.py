import pytest

from parakeet_cli.text.words import ends_sentence


@pytest.mark.parametrize(
    ("language", "word", "following", "ends"),
    [
        ("de", "3.", "Oktober", False),
        ("de", "3.", "Dann", True),
        ("en", "Jr.", "sang", False),
        ("en", "Inc.", "in", False),
        ("en", "Mr.", "Smith", False),
        ("en", "B.", "Then", True),
        ("en", "F.", "Kennedy", False),
        ("el", "είσαι;", "Εδώ", True),
        ("en", "here;", "Tom", False),
        ("es", "vino.", "¿Dónde", True),
    ],
)
def test_where_a_sentence_ends(language, word, following, ends):
    assert ends_sentence(word, following, language) is ends
