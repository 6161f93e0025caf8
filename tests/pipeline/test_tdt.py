from functools import partial

import numpy as np
import pytest

from parakeet_cli.models.interface import DecodeRequest, DecoderState, Token, WindowModel
from parakeet_cli.models.vocabulary import Vocabulary
from parakeet_cli.pipeline.hotwords import Hotwords
from parakeet_cli.pipeline.tdt import greedy_decode
from parakeet_cli.pipeline.words import DecodedWord, words_from_tokens
from parakeet_cli.text.glossary import Term

VOCABULARY = Vocabulary(["▁a", "▁b", "c", ".", "<unk>", "▁д", "▁Dob", "rina", "ryna", "<blank>"])
A, B, C, STOP, UNKNOWN, CYRILLIC, DOB, RINA, RYNA, BLANK = range(10)
FRAMES = np.arange(12, dtype=np.float32)[:, None]


class Table:
    """`answer(frame, tokens so far)` gives a token or the scores of several, and a duration."""

    blank = BLANK

    def __init__(self, answer, durations=(0, 1, 2, 3, 4)):
        self.answer, self.durations = answer, durations
        self.predicted, self.looked = [], []

    def predict(self, token, memory):
        self.predicted.append(token)
        return (*(memory or ()), token)

    def joint(self, frame, prediction):
        self.looked.append(int(frame[0]))
        best, duration = self.answer(int(frame[0]), prediction[1:])
        scores = np.full(BLANK + 1 + len(self.durations), -50, np.float32)
        for token, score in (best if isinstance(best, dict) else {best: 0}).items():
            scores[token] = score
        if self.durations:
            scores[BLANK + 1 + duration] = 0
        return scores, prediction


def decode(model, span=range(12), state=None, find_phrase=None, **settings):
    tokens, _, state = greedy_decode(
        model, DecodeRequest(FRAMES, span, state or DecoderState(), **settings), find_phrase
    )
    return tokens, state


def test_the_predictor_starts_from_blank_and_runs_only_after_a_token():
    model = Table(lambda frame, _: (A, 2) if frame == 3 else (BLANK, 1))
    assert decode(model)[0] == [Token(A, 3, 2, 1.0)]
    assert model.predicted == [BLANK, A]


def test_a_blank_of_duration_zero_moves_on_one_frame():
    model = Table(lambda *_: (BLANK, 0))
    decode(model)
    assert model.looked == list(range(12))


def test_ten_symbols_on_one_frame_force_an_advance():
    tokens, _ = decode(Table(lambda *_: (A, 0)), range(2))
    assert [token.frame for token in tokens] == [0] * 10 + [1] * 10


def test_the_time_jump_and_the_state_carry_into_the_next_span():
    model = Table(lambda frame, _: (A, 4))
    _, state = decode(model, range(5))
    assert (state.overshoot, state.token) == (3, A)
    assert [token.frame for token in decode(model, range(2, 9), state)[0]] == [5]
    assert model.predicted.count(BLANK) == 1


def test_frame_indices_are_clamped():
    model = Table(lambda *_: (BLANK, 1))
    decode(model, range(10, 14))
    assert model.looked == [10, 11, 11, 11]


def test_rnnt_stays_on_a_frame_until_a_blank():
    model = Table(lambda frame, so_far: ((A, B, BLANK)[len(so_far)] if frame == 1 else BLANK, None), durations=())
    assert [(token.id, token.frame) for token in decode(model)[0]] == [(A, 1), (B, 1)]


def test_the_flush_stops_at_a_blank_and_finalises_the_state():
    model = Table(lambda frame, so_far: (BLANK if so_far else B, 1))
    tokens, state = decode(model, range(0), DecoderState(overshoot=3), flush=True)
    assert ([token.id for token in tokens], model.looked) == ([B], [11, 11])
    assert state == DecoderState(token=B, memory=(BLANK,), prediction=None, overshoot=0)


def test_the_flush_stops_at_ten_steps_and_repeats_no_word():
    tokens, _ = decode(Table(lambda *_: (A, 0)), range(0), flush=True)
    assert len(tokens) == 10
    assert [word.text for word in words_from_tokens([Token(A, 10, 1, 1.0), *tokens], VOCABULARY)] == ["a"]


def test_a_word_ends_with_its_last_spoken_token():
    tokens = [Token(A, 0, 1, 0.5), Token(C, 1, 2, 1), Token(STOP, 6, 1, 0), Token(B, 9, 0, 1)]
    assert [word[:4] for word in words_from_tokens(tokens, VOCABULARY)] == [("ac.", 0, 3, 0.75), ("b", 9, 10, 1)]


def test_a_language_replaces_another_script_with_letters_not_with_silence():
    model = Table(lambda frame, _: ({CYRILLIC: 0, BLANK: -1, B: -2}, 4) if frame == 0 else (BLANK, 4))
    assert [token.id for token in decode(model, mask=VOCABULARY.alphabet_mask("LATIN"))[0]] == [B]


def hotwords(transducer, vocabulary, phrases, boost):
    return Hotwords(WindowModel(None, transducer, vocabulary), list(map(Term, phrases)), boost)


def with_hotwords(answers, phrase, boost=1.0):
    model = Table(lambda frame, _: (answers.get(frame, BLANK), 1))
    tokens, _ = decode(model, find_phrase=hotwords(model, VOCABULARY, [phrase], boost).find_phrase)
    return [word.text for word in words_from_tokens(tokens, VOCABULARY)]


def test_a_hotword_wins_a_close_call_and_a_confident_misspelling_but_no_more():
    spellings = [with_hotwords({2: DOB, 4: {RINA: 0, RYNA: -cost}}, "Dobryna") for cost in (3, 10, 15)]
    assert spellings == [["Dobryna"], ["Dobryna"], ["Dobrina"]]


def test_the_boost_sets_how_far_a_hotword_reaches():
    assert with_hotwords({2: DOB, 4: {RINA: 0, RYNA: -3}}, "Dobryna", boost=0.1) == ["Dobrina"]


def test_a_hotword_is_taken_whole_or_not_at_all_and_never_made_of_silence():
    assert with_hotwords({2: {A: 0, DOB: -1}, 5: B}, "Dobryna") == ["a", "b"]
    assert with_hotwords({2: {BLANK: 0, DOB: -0.1}, 3: {BLANK: 0, RYNA: -0.1}}, "Dobryna") == []


def test_a_hotword_listed_in_lower_case_is_written_so_in_mid_sentence():
    vocabulary = Vocabulary(["▁a", "▁Ket", "▁ket", "amine", "<blank>"])
    words = [DecodedWord(text, 0, 1, 1.0) for text in ["Take", "Ketamine.", "Ketamine"]]
    listed = hotwords(None, vocabulary, ["ketamine"], 1).respelt(words)
    assert [word.text for word in listed] == ["Take", "ketamine.", "Ketamine"]


@pytest.mark.parametrize(
    ("listed", "english", "written"),
    [("Dobrine", False, "Dobrina"), ("Dobrine", True, "Dobrine"), ("Dobryna", False, "Dobryna")],
)
def test_a_hotword_mends_a_stem_but_leaves_an_ending_where_words_inflect(listed, english, written):
    vocabulary = Vocabulary([*VOCABULARY.pieces[:2], "rine", *VOCABULARY.pieces[3:]])
    model = Table(lambda frame, _: ({2: DOB, 4: {RINA: 0, RYNA: -2, C: -2}}.get(frame, BLANK), 1))
    tokens, _ = decode(
        model, find_phrase=partial(hotwords(model, vocabulary, [listed], 1).find_phrase, english=english)
    )
    assert [word.text for word in words_from_tokens(tokens, vocabulary)] == [written]


def test_a_hotword_is_written_with_its_capital_and_its_signs(caplog):
    vocabulary = Vocabulary([*["▁", "a", "b", "d", "e", "i", "l", "n", "r", "z", "A", "B", "E", "W", "w"], "<blank>"])
    words = [DecodedWord(t, 0, 1, 1.0, token_count=1 + (t != "will")) for t in ["ben", "will", "bar", "and", "bell."]]
    listed = hotwords(None, vocabulary, ["Ben", "Will", "Bar & Bell"], 1).respelt(words)
    assert " ".join(word.text for word in listed) == "Ben will Bar & Bell." and not caplog.records
