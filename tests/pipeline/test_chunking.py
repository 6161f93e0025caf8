import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli.pipeline.chunking import FixedChunker, LiveChunker, PauseChunker
from parakeet_cli.pipeline.levels import LevelHistory, measure
from tests import scripted


def measures(runs):
    """`runs` are (loud, frames). Loud frames vary by a few dB, as speech does."""
    loud = np.concatenate([np.full(frames, is_loud) for is_loud, frames in runs])
    decibels = np.where(loud, np.random.default_rng(0).uniform(-15, 0, len(loud)), -50)
    return np.column_stack([*[decibels] * 6, 0 * decibels]), loud.tolist()


def windows(chunker, runs, wait=9):
    made = chunker.push(*measures(runs))
    while getattr(chunker, "needs_wait", False):
        made += chunker.resume(wait)
    return made + chunker.finish()


@pytest.mark.parametrize("kind", [FixedChunker, PauseChunker, LiveChunker])
@given(
    runs=st.lists(st.tuples(st.booleans(), st.integers(1, 200)), min_size=1, max_size=10),
    center=st.integers(25, 300),
    context=st.integers(0, 12),
)
def test_every_frame_is_in_exactly_one_centre(kind, runs, center, context):
    made = windows(kind(center, context), runs)
    assert [frame for window in made for frame in window.center] == list(range(sum(frames for _, frames in runs)))
    for window in (window for window in made if window.span):
        assert len(window.center) <= center
        assert window.span.stop <= window.center.stop + context
        assert window.span.start >= window.center.start - max(context, 6)


def test_fixed_windows_are_140_frames_with_20_on_each_side():
    assert [(w.center, w.span, w.is_last) for w in windows(FixedChunker(140, 20), [(True, 350)])] == [
        (range(0, 140), range(0, 160), False),
        (range(140, 280), range(120, 300), False),
        (range(280, 350), range(260, 350), True),
    ]


@pytest.mark.parametrize("kind", [FixedChunker, PauseChunker])
@pytest.mark.parametrize("frames", [141, 145, 152, 281])
def test_the_last_window_is_never_a_fraction_of_a_second(kind, frames):
    assert len(windows(kind(140, 20), [(True, frames)])[-1].center) >= 13


def test_the_seam_goes_in_the_longest_pause_and_the_context_stops_there():
    runs = [(True, 60), (False, 14), (True, 40), (False, 6), (True, 60)]
    first, second, *_ = windows(PauseChunker(140, 20), runs)
    assert 60 < first.center.stop < 74 and first.span.stop <= 74 and second.span.start >= 60


def test_a_window_hears_past_a_breath():
    first, second, *_ = windows(PauseChunker(140, 20), [(False, 20), (True, 80), (False, 5), (True, 70)])
    assert first.span.stop >= 113 and second.span.start >= 100


def test_unbroken_speech_gets_context_on_both_sides():
    first, second, *_ = windows(PauseChunker(140, 20), [(False, 25), (True, 200)])
    assert second.span.start < first.center.stop < first.span.stop


@pytest.mark.parametrize(("pause", "closed"), [(2, False), (3, True)])
def test_a_live_window_starts_at_the_first_quiet_frame_and_counts_if_the_pause_lasts(pause, closed):
    chunker = LiveChunker(140, 20)
    assert chunker.push(*measures([(True, 50), (False, 1)])) == []
    assert (speculative := chunker.speculative).center == range(51) and speculative.pad[1] > 0
    assert (windows(chunker, [(False, pause - 1), (True, 50)], wait=3)[0] is speculative) == closed


@pytest.mark.parametrize(("wait", "closed"), [(3, True), (4, True), (6, False)])
def test_a_live_window_stands_still_until_it_is_told_how_long_a_pause_it_needs(wait, closed):
    chunker = LiveChunker(140, 20)
    assert chunker.push(*measures([(True, 10), (False, 4), (True, 10)])) == [] and chunker.needs_wait
    assert [window.center for window in chunker.resume(wait) if window.span] == [range(11)] * closed
    assert not chunker.needs_wait and not chunker.unchunked


@pytest.mark.parametrize(
    ("decibels", "periodicity", "is_skipped"), [(-40, 0, True), (-40, 0.6, False), (-22, 0, False)]
)
def test_the_middle_of_a_pause_is_skipped_unless_it_may_hold_a_faint_word(decibels, periodicity, is_skipped):
    rows, voiced = measures([(True, 40), (False, 30), (True, 40)])
    rows[52:56] = [*[decibels] * 6, periodicity]
    chunker = PauseChunker(140, 20)
    (window,) = chunker.push(rows, voiced) + chunker.finish()
    assert window.skipped == ((range(41, 67),) if is_skipped else (range(41, 49), range(57, 67)))


def test_an_edge_in_sound_is_padded_unless_the_window_is_one_word():
    phrase, word = (windows(PauseChunker(140, 20), [(False, 30), (True, frames)])[0] for frames in (40, 5))
    assert (phrase.span, phrase.pad, word.pad) == (range(24, 70), (0, 4), (0, 0))


def test_of_two_equal_pauses_the_later_is_the_seam():
    runs = [(True, 42), (False, 14), (True, 40), (False, 14), (True, 70)]
    assert 96 < windows(PauseChunker(140, 20), runs)[0].center.stop < 110


def test_a_final_s_is_not_left_out_with_the_pause_after_it():
    vowel = scripted.tone(200, 8) + scripted.tone(2000, 8)
    hiss = np.diff(np.random.default_rng(0).normal(0, 0.004, 2 * scripted.FRAME + 2), 2).astype(np.float32)
    samples = np.concatenate([vowel, hiss, np.zeros(10 * scripted.FRAME, np.float32)])
    history = LevelHistory()
    history.extend(measure((samples + scripted.hush(1.6) / 10).reshape(-1, scripted.FRAME)))
    assert history.surely_quiet(range(20)).tolist() == [False] * 10 + [True] * 10
