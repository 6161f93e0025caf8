import pytest

from parakeet_cli import Gap, Overlap, Segment, Word
from parakeet_cli.transcript.losses import LossReport, warn_of_losses

SAID = [Segment((Word("sure", 10, 11, 0.99),)), Segment((Word("unsure", 20, 21, 0.4),))]


@pytest.mark.parametrize(
    ("mark", "is_named"),
    [
        (Overlap(10, 11), False),
        (Overlap(20.2, 20.8), True),
        (Overlap(20.2, 20.8, 2), False),
        (Overlap(9, 11.5), True),
        (Gap(11.1, 11.7), False),
        (Gap(11.1, 13.5), True),
        (Gap(15, 15.5), True),
        (Gap(13, 16, speech=False), False),
        (Gap(12, 19, speech=False), True),
        (Gap(11, 11.5, reason="language"), True),
    ],
)
def test_only_probable_losses_are_named(mark, is_named):
    assert LossReport([*SAID, mark]).probable() == (mark,) * is_named


def test_any_sound_is_named_in_a_recording_without_words():
    assert LossReport([noise := Gap(1, 2, speech=False)]).probable() == (noise,)


def test_a_recording_gets_one_line(caplog):
    warn_of_losses([Overlap(1, 2), Gap(3, 4)], "a.wav")
    (message,) = caplog.messages
    assert message.startswith("a.wav: sound without words at 0:03.0-0:04.0; people talk at once")


def test_every_mark_is_named_where_they_crowd():
    crowd, lone = [Overlap(at, at + 1) for at in (2, 5, 8, 11)], Overlap(40, 41)
    assert (
        LossReport([*SAID, *crowd, lone]).probable() == tuple(crowd) and not LossReport([*SAID, *crowd[1:]]).probable()
    )


def test_a_lost_phrase_names_the_option_that_may_help(caplog):
    warn_of_losses([Gap(0, 6)], "speech.wav")
    warn_of_losses([Gap(0, 6, speech=False)], "music.wav")
    assert ["--language" in message for message in caplog.messages] == [True, False]
