"""One rule for all containers: decode what decodes, keep the clock, and name what is missing."""

import io
import os
import struct
import threading
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from parakeet_cli import Gap, Model, ParakeetError
from parakeet_cli.audio.decode import packets
from parakeet_cli.audio.live.source import piped as live_pipe
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.options import Selection
from tests.places import ffmpeg, read
from tests.platforms import WINDOWS
from tests.scripted import RATE, SENTENCES, loaded, said, speak

SECONDS, LOW_HZ, HZ_PER_SECOND = 30, 300, 100
KINDS = {
    "pcm.wav": "",
    "flac.flac": "",
    "mp3.mp3": "",
    "aac.m4a": "-movflags faststart",
    "aac.aac": "",
    "opus.ogg": "-c:a libopus",
    "vorbis.ogg": "-c:a libvorbis",
    "opus.webm": "-cluster_time_limit 1000",
    "aac.mkv": "-c:a aac -cluster_time_limit 1000",
    "mp2.ts": "",
    "ac3.ac3": "-ar 32000",
}
STATE_NO_LENGTH = {"aac.aac", "mp2.ts", "ac3.ac3"}


class Read(NamedTuple):
    samples: np.ndarray
    gaps: list
    error: str | None

    @property
    def seconds(self):
        return len(self.samples) / RATE


def take(data, piped=False, **selection):
    file = SimpleNamespace(read=io.BytesIO(data).read) if piped else io.BytesIO(data)
    blocks, gaps, error = [np.zeros(0)], [], None
    try:
        for block in open_recording(file, Selection(**selection)).blocks:
            gaps.append(block) if isinstance(block, Gap) else blocks.append(block[:, 0])
    except ParakeetError as raised:
        error = str(raised)
    return Read(np.concatenate(blocks), gaps, error)


@cache
def sweep(name, arguments="", seconds=SECONDS):
    """A file whose pitch tells the time."""
    time = np.arange(seconds * RATE) / RATE
    samples = 0.4 * np.sin(2 * np.pi * (LOW_HZ + HZ_PER_SECOND * time / 2) * time)
    with TemporaryDirectory() as folder:
        soundfile.write(f"{folder}/sweep.wav", samples + np.random.default_rng(0).normal(0, 0.01, len(time)), RATE)
        ffmpeg("-i", f"{folder}/sweep.wav", *(arguments or KINDS.get(name, "")).split(), f"{folder}/{name}")
        return Path(folder, name).read_bytes()


def time_told(samples, at):
    piece = samples[round(at * RATE) - 800 : round(at * RATE) + 800] * np.hanning(1600)
    return (np.abs(np.fft.rfft(piece, RATE)).argmax() - LOW_HZ) / HZ_PER_SECOND


@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_file_has_ffmpegs_length_by_path_pipe_and_bytes(kind):
    Path(kind).write_bytes(sweep(kind))
    theirs = len(ffmpeg("-i", kind, "-ar", RATE, "-f", "s16le", "-")) / 2 / RATE
    whole, piped = take(sweep(kind)), take(sweep(kind), piped=True)
    assert (whole.gaps, whole.error, piped.gaps, piped.error) == ([], None, [], None)
    assert whole.seconds == pytest.approx(theirs, abs=0.08)
    assert np.array_equal(whole.samples, piped.samples) and np.array_equal(whole.samples, read(kind))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(share=st.floats(0.2, 0.9), piped=st.booleans())
def test_a_truncated_file_gives_its_start_and_says_where_it_ends(kind, share, piped):
    cut = take(sweep(kind)[: int(share * len(sweep(kind)))], piped)
    assert cut.seconds == pytest.approx(share * SECONDS, abs=3)
    assert time_told(cut.samples, cut.seconds - 0.5) == pytest.approx(cut.seconds - 0.5, abs=0.2)
    if kind not in STATE_NO_LENGTH:
        assert "is cut off at" in cut.error and cut.gaps[-1].start == pytest.approx(cut.seconds, abs=0.01)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "pcm.wav"])  # there, zeros are silence
@settings(max_examples=6)
@given(at=st.floats(0.2, 0.4), share=st.floats(0.05, 0.4), piped=st.booleans())
def test_zeroed_bytes_are_named_and_the_rest_keeps_its_times(kind, at, share, piped):
    data = bytearray(sweep(kind))
    first, count = int(at * len(data)), int(share * len(data))
    data[first : first + count] = bytes(count)
    damaged = take(bytes(data), piped)
    assert "is damaged at" in damaged.error and {gap.reason for gap in damaged.gaps} == {"damaged"}
    assert time_told(damaged.samples, 28) == pytest.approx(28, abs=0.5)
    for time in np.arange(0.5, 28.5, 0.5):
        is_named = any(gap.start - 0.3 < time < gap.end + 0.3 for gap in damaged.gaps)
        assert is_named or time_told(damaged.samples, time) == pytest.approx(time, abs=0.5)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("aac.aac", "ac3.ac3")])
@settings(max_examples=6)
@given(at=st.floats(0.2, 0.4), share=st.floats(0.05, 0.25))
def test_removed_bytes_are_a_loss_of_that_length(kind, at, share):
    data = sweep(kind)
    damaged = take(data[: int(at * len(data))] + data[int((at + share) * len(data)) :])
    assert damaged.error and sum(gap.end - gap.start for gap in damaged.gaps) > 0.7 * share * SECONDS
    if kind not in ("pcm.wav", "mp3.mp3", "aac.m4a"):  # these have no clock to find the place by
        assert time_told(damaged.samples, 28) == pytest.approx(28, abs=0.2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("piped", [False, True])
def test_a_late_start_decodes_little_of_what_comes_before(kind, piped, monkeypatch):
    whole, decoded, decode = take(sweep(kind)), [], packets.Packets.decode
    monkeypatch.setattr(packets.Packets, "decode", lambda *call: decoded.extend(frames := decode(*call)) or frames)
    part = take(sweep(kind), piped, start=20, end=25)
    assert (part.seconds, part.gaps, part.error) == (pytest.approx(5, abs=0.01), [], None)
    assert time_told(part.samples, 1) == pytest.approx(time_told(whole.samples, 21), abs=0.03)
    assert sum(frame.samples / frame.sample_rate for frame in decoded) < 9


def without_end_mark(ogg):
    return ogg[: ogg.rindex(b"OggS")]


def piped_out(*arguments):
    Path("source.wav").write_bytes(sweep("pcm.wav"))
    return ffmpeg("-i", "source.wav", *arguments, "-")


def patched(data, offset, layout, value):
    return data[:offset] + struct.pack(layout, value) + data[offset + struct.calcsize(layout) :]


WHOLE = {
    "a voice note without its end mark": (lambda: without_end_mark(sweep("opus.ogg")), 30),
    "Ogg with an ID3 tag after it": (lambda: sweep("vorbis.ogg") + b"TAG" + bytes(125), 30),
    "Ogg with an ID3 tag before it": (lambda: b"ID3\3\0\0\0\0\0\x40" + bytes(64) + sweep("vorbis.ogg"), 30),
    "a chain of Opus": (lambda: sweep("opus.ogg") + sweep("b.opus", seconds=4), 34),
    "a chain from mono to stereo": (lambda: sweep("vorbis.ogg") + sweep("b.ogg", "-ac 2", 4), 34),
    "two MP3s joined": (lambda: sweep("mp3.mp3") + sweep("b.mp3", seconds=4), 34),
    "MP3 in WAV": (lambda: sweep("a.wav", "-c:a libmp3lame"), 30),
    "variable MP3 in WAV": (lambda: sweep("a.wav", "-c:a libmp3lame -q:a 2"), 30),
    "ADPCM in WAV": (lambda: sweep("a.wav", "-c:a adpcm_ima_wav"), 30),
    "AVI from a pipe": (lambda: piped_out("-f", "avi"), 30),
    "W64": (lambda: sweep("a.w64"), 30),
    "W64 from a pipe": (lambda: piped_out("-f", "w64"), 30),
    "RF64 from a pipe": (lambda: piped_out("-rf64", "always", "-f", "wav"), 30),
    "RF64 with a stale size": (lambda: patched(sweep("a.wav", "-rf64 always"), 28, "<Q", 32_000), 30),
    "recordings joined": (lambda: sweep("mp2.ts") + sweep("b.ts", "-output_ts_offset 600", 4), 34),
    "audio that moves to another PID": (
        lambda: sweep("mp2.ts") + sweep("b.ts", "-mpegts_start_pid 300 -tables_version 1 -output_ts_offset 30", 4),
        34,
    ),
}


@pytest.mark.parametrize("name", WHOLE)
@pytest.mark.parametrize("piped", [False, True])
def test_an_odd_file_that_is_whole_is_read_whole(name, piped):
    make, seconds = WHOLE[name]
    whole = take(make(), piped)
    assert (whole.seconds, whole.gaps, whole.error) == (pytest.approx(seconds, abs=0.3), [], None)


@pytest.mark.parametrize(
    "made", [("a.wav", "-metadata title=x"), ("a.wav", "-rf64 always"), ("a.caf", ""), ("a.w64", ""), ("a.aiff", "")]
)
@pytest.mark.parametrize("piped", [False, True])
def test_every_header_with_a_length_is_held_to_it(made, piped):
    assert "is cut off at 0:15.0" in take(sweep(*made)[: len(sweep(*made)) // 2], piped).error


def test_audio_that_starts_after_an_hour_keeps_its_time(recording):
    video = ["-f", "lavfi", "-i", "color=s=16x16:r=0.01:d=3800"]
    ffmpeg(*video, "-itsoffset", 3700, "-i", recording("a.wav", "_ One six. _"), "-c:a", "flac", "a.mkv")
    transcript = Model(loaded()).transcribe("a.mkv")
    assert (transcript.words[0].start, transcript.gaps) == (3700.8, ())


def test_a_recorder_that_paused_is_a_gap_and_no_error():
    paused = take(sweep("a.mkv", "-af aselect='not(between(t,10,13))' -c:a aac"))
    assert [(round(gap.start), round(gap.end), gap.reason) for gap in paused.gaps] == [(10, 13, "dropped")]
    assert paused.error is None


def test_a_piped_wav_goes_on_past_its_placeholder_size():
    header, left = patched(sweep("pcm.wav"), sweep("pcm.wav").index(b"data") + 4, "<I", 0x7FFFF000)[:200], 2**31 + 10**6

    def endless(size):
        nonlocal header, left
        data, header = header[:size] or bytes(min(size, left)), header[size:]
        left -= len(data)
        return data

    blocks = open_recording(SimpleNamespace(read=endless), Selection(start=2**31 / 2 / RATE)).mono()
    assert sum(map(len, blocks)) == pytest.approx(10**6 / 2, abs=100)


def test_a_file_that_grows_while_it_is_read_is_not_whole(recording):
    blocks = open_recording(recording("a.wav", SENTENCES), Selection()).blocks
    with open("a.wav", "ab") as file:
        file.write(bytes(32_000))
    with pytest.raises(ParakeetError, match="changed while it was read"):
        list(blocks)


@pytest.mark.skipif(WINDOWS, reason="a pipe on Windows blocks")
@pytest.mark.parametrize("raw", [False, True])
def test_a_non_blocking_pipe_is_waited_for(raw):
    ours, theirs = os.pipe()
    os.set_blocking(ours, False)

    def write():
        with open(theirs, "wb") as pipe:
            pipe.write(sweep("pcm.wav"))

    threading.Timer(0.2, write).start()
    with open(ours, "rb", buffering=0) as pipe:
        blocks = live_pipe(pipe, RATE, 1).blocks if raw else open_recording(pipe, Selection()).mono()
        assert sum(map(len, blocks)) // RATE == SECONDS


@pytest.mark.parametrize(("where", "value"), [(20_000, np.nan), (20_000, np.inf), (20_000, 1e4), (slice(None), 1000)])
def test_one_wild_sample_or_an_offset_loses_no_word(where, value):
    samples = speak(SENTENCES)
    samples[where] += value
    soundfile.write("a.wav", samples, RATE, "FLOAT")
    mended = read("a.wav")
    assert np.abs(mended).max() < 0.5 and np.corrcoef(mended, speak(SENTENCES))[0, 1] > 0.999


def test_a_run_of_nan_is_damage_and_the_rest_is_transcribed():
    samples = np.concatenate([speak(SENTENCES), np.full(32_000, np.nan), speak("_ One six. _")])
    with pytest.raises(ParakeetError, match=r"is damaged at 0:05\.6-0:07\.6") as raised:
        Model(loaded()).transcribe(samples)
    assert raised.value.transcript.text == said(SENTENCES + "One six.")
    assert raised.value.transcript.gaps == (Gap(5.6, 7.6, reason="damaged"),)


def wav_of(samples, rate=RATE, subtype="PCM_16"):
    soundfile.write(data := io.BytesIO(), samples, rate, subtype, format="WAV")
    return data.getvalue()


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("between", [b"", b"LIST\4\0\0\0INFO", b"TAGa title".ljust(128, b"\0")])
@pytest.mark.parametrize("start", [0, 1.5])
def test_wavs_that_are_joined_end_to_end_are_all_read(piped, between, start):
    parts = [np.full(RATE + 1, level) for level in (0.25, 0.5, -0.25)]  # an odd count of bytes is padded
    data = between.join(wav_of(part, subtype="PCM_24") for part in parts)
    taken = take(data, piped, start=start)
    assert not taken.error and np.array_equal(taken.samples, np.concatenate(parts)[round(start * RATE) :])
    assert round(open_recording(io.BytesIO(data), Selection()).duration, 2) == 3


def test_a_joined_wav_that_is_cut_off_or_of_another_format_is_named():
    one = wav_of(np.full(RATE, 0.25))
    assert "is cut off at 0:01.5" in take(one + one[:-RATE]).error
    other = take(one + wav_of(np.full(RATE, 0.25), 8000))
    assert "goes on at 0:01.0" in other.error and other.seconds > 0.9


@pytest.mark.parametrize("kind", [*KINDS.items(), ("a.aiff", ""), ("a.wma", ""), ("a.wav", "-c:a adpcm_ima_wav")])
def test_no_second_file_is_passed_over_silently(kind):
    taken = take(sweep(*kind) * 2)
    assert taken.seconds > 2 * SECONDS - 1 or "another file joined to it at 0:30" in taken.error
