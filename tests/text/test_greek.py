import pytest

from parakeet_cli.models.interface import Token
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.words import text_of, words_from_tokens

PIECES = ["▁Ο", "▁άνθρωπο", ",", "▁βλέποντα", "▁τη", "▁πόρτα", "."]


@pytest.mark.parametrize(
    ("more", "text"), [([], "Ο άνθρωπος, βλέποντας τη πόρτα."), (["ς"], "Ο άνθρωπο, βλέποντα τη πόρτα.")]
)
def test_a_model_without_a_final_sigma_is_given_it_where_that_is_the_usual_form(more, text):
    tokens = [Token(n, n, 1, 1.0) for n in range(len(PIECES))]
    assert text_of(words_from_tokens(tokens, Vocabulary([*PIECES, *more, "<blank>"]))) == text
