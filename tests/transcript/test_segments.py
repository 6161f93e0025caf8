import numpy as np

from parakeet_cli import Options, Progress, Word, Words
from parakeet_cli.engine.session import Session
from parakeet_cli.transcript.segments import Segmenter
from tests.scripted import RATE, hush, loaded, speak


def test_speech_without_punctuation_is_cut_at_its_longest_pause():
    words = tuple(Word("la", start := n + 0.5 * (n >= 70), start + 0.9, 1) for n in range(130))
    segmenter = Segmenter()
    assert [len(s.words) for s in [*segmenter.push(Words(words)), *segmenter.finish()]] == [70, 60]


def test_progress_waits_for_the_slowest_channel():
    busy = speak("One two three four five " * 15)
    session = Session(loaded(), Options(), channels=(1, 2), by_word=True)
    events = session.feed(np.stack([busy, hush(len(busy) / RATE)], axis=1))
    session.end()
    while not session.is_drained():
        events += session.poll(1)
    reached = 0
    for event in events:
        reached = event.time if isinstance(event, Progress) else reached
        assert type(event) is not Words or event.start >= reached
