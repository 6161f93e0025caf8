import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from parakeet_cli.models.features import MelStream, log_mel, normalise
from tests.scripted import hush

SAMPLES = 100 * hush(0.5)


def test_there_is_a_frame_for_each_160_samples_and_silence_lies_on_the_floor():
    mel = log_mel(np.zeros(1759, np.float32), 128)
    assert mel.shape == (10, 128) and np.allclose(mel, np.log(2.0**-24))


def test_bands_are_normalised_by_their_sample_deviation():
    scaled = normalise(log_mel(SAMPLES, 128))
    assert np.allclose(scaled.mean(axis=0), 0, atol=1e-4) and np.allclose(scaled.std(axis=0, ddof=1), 1, atol=1e-3)


@given(st.lists(st.integers(0, len(SAMPLES)), max_size=6))
def test_a_stream_gives_the_frames_of_the_whole(cuts):
    stream = MelStream(128)
    streamed = np.concatenate([stream.push(part) for part in np.split(SAMPLES, sorted(cuts))])
    np.testing.assert_allclose(streamed, log_mel(SAMPLES, 128)[:49], atol=1e-4)
