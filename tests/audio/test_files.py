import os
import struct
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.errors import ParakeetError
from parakeet_cli.options import Selection
from tests.places import ffmpeg, manifest, read, speech
from tests.scripted import RATE, SENTENCES, hush, loaded, speak, text, transcribe

VIDEO = ["-f", "lavfi", "-i", "color=s=32x32:r=5:d=9"]


def loudness(samples):
    return samples[: 68 * 1280].reshape(-1, 1280).std(axis=1)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp3", ["-ar", 44_100]),
        ("a.m4a", ["-ar", 44_100, "-ac", 2]),
        ("a.opus", []),
        ("a.ogg", []),
        ("a.flac", ["-ar", 96_000]),
        ("a.webm", []),
        ("a.mp4", VIDEO),
        ("a.mkv", VIDEO),
        ("a.mov", VIDEO),
        ("mu-law.wav", ["-ar", 8000, "-c:a", "pcm_mulaw"]),
        ("surround.mkv", ["-ac", 6, "-c:a", "ac3", "-ar", 48_000]),
        ("really an mp3 é.wav", ["-f", "mp3"]),
        ("http:a.wav", []),
    ],
)
def test_what_people_have_reads_on_the_same_clock(recording, tmp_path, capfd, name, settings):
    source = recording("source.wav", "One two three four five _ One two _2.4")
    ffmpeg("-i", source, *settings, tmp_path / name)
    assert np.corrcoef(loudness(read(name)), loudness(read(source)))[0, 1] > 0.95
    assert capfd.readouterr() == ("", "")


def test_tags_that_are_not_utf_8_do_no_harm(recording):
    tagged = ffmpeg("-i", recording("a.wav"), "-metadata", "title=cafe", "-c:a", "copy", "-f", "matroska", "-")
    assert tagged.count(b"cafe") == 1
    Path("a.mkv").write_bytes(tagged.replace(b"cafe", "café".encode("latin-1")))
    assert np.array_equal(read("a.mkv"), read("a.wav"))


def test_every_odd_layout_reads():
    for row in manifest(speech("formats")):
        if row["path"].name == "video_no_audio.mp4":
            with pytest.raises(ParakeetError, match="has no audio track"):
                read(row["path"])
        else:
            seconds = len(read(row["path"])) / RATE
            assert seconds == pytest.approx(row["duration"] or seconds, abs=0.1), row["path"]


@pytest.mark.parametrize("width", [5, 6, 7])
def test_a_wav_with_wide_samples_reads_like_a_plain_one(recording, width):
    plain = read(recording("plain.wav"))
    wide = np.zeros((len(plain), width), np.uint8)
    wide[:, -2:] = np.rint(plain * 2**15).astype("<i2").view(np.uint8).reshape(-1, 2)
    header = struct.pack("<IHHIIHH", 16, 1, 1, RATE, RATE * width, width, 8 * width - 3)
    body = b"WAVEfmt " + header + b"data" + struct.pack("<I", wide.size) + wide.tobytes()
    Path("wide.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    np.testing.assert_array_equal(read("wide.wav"), plain)
    os.truncate("wide.wav", 44 + RATE * width + 1)
    with pytest.raises(ParakeetError, match="is cut off at 0:01"):
        read("wide.wav")


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_a_wav_whose_header_has_no_length_reads_whole(recording, size):
    path = recording("a.wav")
    whole, data = read(path), bytearray(path.read_bytes())
    data[4:8] = data[40:44] = size.to_bytes(4, "little")
    path.write_bytes(data)
    np.testing.assert_array_equal(read(path), whole)


def test_audio_that_starts_late_or_has_a_hole_keeps_the_videos_clock(recording):
    source = recording("a.wav", "_0.4 One six. _2.4 Seven ten. _2.4")
    late_with_a_hole = "aselect='not(between(t,1.6,2.8))',asetpts=PTS+2/TB"
    ffmpeg(*VIDEO, "-i", source, "-af", late_with_a_hole, "-c:a", "pcm_s16le", "a.mkv")
    expected = np.concatenate([np.zeros(2 * RATE), read(source)])
    assert np.corrcoef(loudness(read("a.mkv")[RATE * 2 :]), loudness(expected[RATE * 2 :]))[0, 1] > 0.95
    assert not read("a.mkv")[: 2 * RATE - 16].any() and not read("a.mkv")[4 * RATE : int(4.6 * RATE)].any()


def test_a_track_can_be_chosen(recording):
    inputs = ["-i", recording("1.wav", "_ One _"), "-i", recording("2.wav", "_ Seven _")]
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c:a", "flac", "a.mkv")
    assert [text(transcribe(loaded(), read("a.mkv", track=track))) for track in (1, 2)] == ["One", "Seven"]
    with pytest.raises(ParakeetError, match="`track` goes up to 2"):
        read("a.mkv", track=3)


@pytest.mark.parametrize(
    "others",
    [
        lambda speech: [0 * speech, speech],
        lambda speech: [speech, -speech],
        lambda speech: [300 * hush(len(speech) / RATE, seed=1), speech],
        lambda speech: [0 * speech, 0 * speech, speech, 0 * speech, 0 * speech, 0 * speech],
    ],
    ids=["right only", "negated", "beside loud noise", "5.1"],
)
def test_the_mix_neither_cancels_nor_buries_speech(recording, others):
    speech = speak(SENTENCES * 2)
    soundfile.write("a.wav", np.stack(others(speech), axis=1), RATE, "FLOAT")
    mixed = read("a.wav")
    assert abs(np.corrcoef(mixed, speech)[0, 1]) > 0.99 and mixed.std() > 0.4 * speech.std()


@pytest.mark.parametrize("kind", ["wav", "aiff", "flac", "mp3", "ogg", "mkv", "m4a"])
def test_a_truncated_file_says_where_it_broke(recording, tmp_path, kind):
    path = tmp_path / f"cut.{kind}"
    ffmpeg("-i", recording("a.wav", SENTENCES * 4), *["-movflags", "faststart"] * (kind == "m4a"), path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ParakeetError, match=r"cut off at 0:(0[6-9]|1[0-2])"):
        read(path)


@pytest.mark.parametrize(
    ("rate", "channels", "cause"), [(1, 1, "rate of 1 Hz"), (10**8, 1, "rate"), (RATE, 500, "500")]
)
def test_an_absurd_rate_or_channel_count_is_refused(rate, channels, cause):
    soundfile.write("a.wav", np.zeros((100, channels)), rate)
    with pytest.raises(ParakeetError, match=cause):
        read("a.wav")


@pytest.mark.parametrize(("name", "channels"), [("a.flac", 8), ("a.m4a", 8), ("a.caf", 16), ("a.caf", 64)])
def test_each_of_many_channels_is_decoded(name, channels):
    speech = speak(SENTENCES)
    soundfile.write("a.wav", np.outer(speech, np.arange(channels) == channels - 1), RATE, "PCM_16", format="WAVEX")
    ffmpeg("-i", "a.wav", name)
    assert np.corrcoef(loudness(read(name, channel=channels)), loudness(speech))[0, 1] > 0.95


def test_a_noisy_speaker_is_not_taken_for_noise_because_of_hiss_that_the_model_cannot_hear():
    first, second = (soxr.resample(speak(script), RATE, 48_000) for script in ("One two _2.4", "_2.4 Seven nine"))
    whistle = 0.2 * np.sin(2 * np.pi * 16_000 * np.arange(len(first)) / 48_000)
    soundfile.write("a.wav", np.stack([first, second + whistle], axis=1), 48_000, "FLOAT")
    assert text(transcribe(loaded(), read("a.wav"))) == "One two Seven nine"


def test_a_broadcast_that_changes_its_rate_and_channels_keeps_its_clock(recording):
    source = recording("a.wav", SENTENCES)
    parts = [ffmpeg("-i", source, "-ar", rate, "-ac", n, "-f", "adts", "-") for rate, n in ((32_000, 2), (48_000, 1))]
    Path("a.aac").write_bytes(b"".join(parts))
    samples = read("a.aac")
    assert len(samples) / RATE == pytest.approx(2 * len(read(source)) / RATE, abs=0.15)
    assert np.corrcoef(loudness(samples[-len(read(source)) :]), loudness(read(source)))[0, 1] > 0.9


def test_a_compressed_pipe_gives_what_has_arrived(recording):
    data, sent = ffmpeg("-i", recording("a.wav", SENTENCES * 8), "-b:a", "64k", "-f", "mp3", "-"), []

    def trickle(size):
        sent.append(data[sum(map(len, sent)) :][:800])  # a tenth of a second
        return sent[-1]

    seconds = 0.0
    for block in open_recording(SimpleNamespace(read=trickle), Selection()).mono():
        assert seconds < 10 or len(sent) / 10 - seconds < 1
        seconds += len(block) / RATE
    assert seconds > 40
