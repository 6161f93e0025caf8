"""What recorders, telephone systems and Windows hand over."""

import errno
import io
import os
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from parakeet_cli.about import EXAMPLE
from parakeet_cli.audio.recording import open_recording
from parakeet_cli.batch.find import find
from parakeet_cli.errors import OutputError, ParakeetError, ReaderGoneError
from parakeet_cli.options import Selection
from parakeet_cli.outputs import status as checks
from parakeet_cli.system import textfile
from tests.places import ffmpeg, read
from tests.scripted import RATE, hush, tone


def peak_hz(samples):
    return round(np.abs(np.fft.rfft(samples[:RATE])).argmax(), -1)


@pytest.mark.parametrize(("levels", "default", "chosen"), [((0, 1, 1), 0, 2), ((1, 1, 1), 2, 3), ((1, 0, 0), 1, 1)])
def test_the_track_that_players_take_or_else_the_first_with_sound(recording, levels, default, chosen):
    inputs = [
        part for n, level in enumerate(levels, 1) for part in ("-i", recording(f"{n}.wav", level * tone(500 * n, 20)))
    ]
    flags = [part for n in range(3) for part in ("-map", n, f"-disposition:{n}", "default" if n == default else "0")]
    ffmpeg(*inputs, *flags, "a.mp4")
    assert (
        peak_hz(read("a.mp4")) == 500 * chosen
        and f"track {chosen} of 3" in open_recording(Path("a.mp4"), Selection()).notice
    )
    assert (
        read("a.mp4", track=1).any() == bool(levels[0]) and not open_recording(Path("a.mp4"), Selection(track=1)).notice
    )


@pytest.mark.parametrize(
    ("extension", "format", "rate"),
    [
        ("ulaw", "mulaw", 8000),
        ("AL", "alaw", 8000),
        ("sln", "s16le", 8000),
        ("sln16", "s16le", 16_000),
        ("g722", "g722", 16_000),
        ("gsm", "gsm", 8000),
        ("ulaw", "wav", 44_100),
    ],
)
def test_headerless_files_are_read_by_their_extension(recording, extension, format, rate):
    ffmpeg("-i", recording("a.wav", tone(700, 25)), "-ar", rate, "-f", format, path := Path(f"a.{extension}"))
    assert (peak_hz(samples := read(path)), round(len(samples) / RATE, 1)) == (700, 2) and path in find([Path()])


@pytest.mark.parametrize("pace", [0.98, 1.02])
@pytest.mark.parametrize("start", [0, 30])
def test_times_follow_the_packets_clock(recording, pace, start):
    ffmpeg(
        "-i",
        recording("a.wav", np.concatenate([hush(60), tone(700, 10)])),
        "-af",
        f"asetpts=PTS*{pace}",
        "-c",
        "flac",
        "a.mkv",
    )
    samples = read("a.mkv", start=start)
    assert start + (np.abs(samples) > 0.1).argmax() / RATE == pytest.approx(60 * pace, abs=0.07)


@pytest.mark.parametrize("format", ["wav", "mp3"])
def test_what_a_disk_gave_before_it_failed_is_kept(format):
    data = io.BytesIO(whole := ffmpeg("-i", EXAMPLE, "-ac", 2, "-b:a", "128k", "-f", format, "-"))

    def read_until_it_fails(size):
        if part := data.read(min(size, 1000, len(whole) * 7 // 10 - data.tell())):
            return part
        raise OSError(errno.EIO, "Input/output error")

    blocks = []
    with pytest.raises(ParakeetError, match="check the disk"):
        blocks.extend(open_recording(SimpleNamespace(read=read_until_it_fails), Selection()).mono())
    assert sum(map(len, blocks)) / RATE == pytest.approx(0.7 * len(read(EXAMPLE)) / RATE, abs=0.15)


def test_a_pipe_that_claims_to_be_seekable_is_read():
    class OnWindows(io.FileIO):
        def seekable(self):
            return True

        def seek(self, *_):
            return 0

        tell = seek

    ours, theirs = os.pipe()
    os.write(theirs, ffmpeg("-i", EXAMPLE, "-t", 1, "-f", "wav", "-"))
    os.close(theirs)
    with OnWindows(ours) as pipe:
        assert sum(map(len, open_recording(pipe, Selection()).mono())) == RATE


@pytest.mark.parametrize(("platform", "raised"), [("win32", ReaderGoneError), ("linux", OutputError)])
def test_on_windows_a_closed_pipe_is_an_invalid_argument(monkeypatch, platform, raised):
    monkeypatch.setattr(textfile, "sys", Mock(platform=platform))
    with pytest.raises(raised):
        textfile.write_now(Mock(write=Mock(side_effect=OSError(errno.EINVAL, "Invalid argument"))), "stdout", "text")


def test_a_folder_that_denies_writing_is_tried_once(monkeypatch):
    monkeypatch.setattr(os, "open", denied := Mock(side_effect=PermissionError(errno.EACCES, "Access is denied")))
    with pytest.raises(OutputError, match="denied"):
        checks.check_writable([Path("a.txt")])
    assert denied.call_count == 1
