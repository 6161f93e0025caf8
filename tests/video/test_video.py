"""Subtitles that are timed by a video's picture, and put into it. ffmpeg makes the videos, and reads them back."""

import json
import subprocess
from pathlib import Path

import pysubs2
import pytest

from parakeet_cli.video.picture import picture_of
from tests import scripted
from tests.places import ffmpeg, program

SCRIPT = "_0.8 One two three four five six. _0.8 Seven eight, café ten. _2"
H264 = "-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"
CORRECTED = (
    "1\n00:00:00,500 --> 00:00:02,000\nDer <i>alte</i> Mann\nund das Meer\n\n2\n00:00:03,250 --> 00:00:05,000\nSüß.\n\n"
)


@pytest.fixture
def video(recording):
    def make(name, *flags, shots=(24, 72, 90), rate=24):
        """The shots have these lengths in frames. Each moves, and is unlike the one before."""
        sources = ["testsrc2=", "smptebars=", "testsrc="]
        graph = "".join(
            f"{sources[n % 3]}s=160x96:r={rate},trim=end_frame={size}[{n}];" for n, size in enumerate(shots)
        )
        graph += "".join(f"[{n}]" for n in range(len(shots))) + f"concat={len(shots)}"
        ffmpeg("-f", "lavfi", "-i", graph, "-i", recording("sound.wav", SCRIPT), *flags, "-r", rate, name)
        return Path(name)

    return make


def probe(path, entries):
    line = [
        program("ffprobe"),
        "-v",
        "error",
        "-of",
        "json",
        "-show_data_hash",
        "crc32",
        "-show_entries",
        entries,
        path,
    ]
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def packets(path, stream):
    return [
        p["data_hash"] for p in probe(path, "packet=stream_index,data_hash")["packets"] if p["stream_index"] == stream
    ]


def first_frame(path):
    facts = probe(path, "format=start_time:stream=start_time")
    return float(facts["streams"][0]["start_time"]) - max(float(facts["format"]["start_time"]), 0)


def cues(text):
    return [(cue.start, cue.end, cue.plaintext) for cue in pysubs2.SSAFile.from_string(text) if cue.plaintext]


def read_back(path, *flags):
    return ffmpeg(*flags, "-i", path, "-map", "0:s:0", "-f", "srt", "-").decode().replace("\r", "")


@pytest.mark.parametrize("target", ["mkv", "mp4"])
@pytest.mark.parametrize(("source", "sound"), [("mp4", "aac"), ("mkv", "aac"), ("mkv", "libopus"), ("mov", "ac3")])
def test_a_video_gets_the_same_cues_at_the_same_times_and_keeps_its_packets(parakeet, video, source, sound, target):
    film, output = video(f"a.{source}", *H264, "-c:a", sound, "-ar", 48000), f"a.subtitled.{target}"
    before = film.read_bytes()
    assert parakeet("transcribe", film, "--language", "en", "-o", output) == (0, "", "")
    expected = cues(parakeet("transcribe", film, "--language", "en", "-f", "srt").out)
    as_stored = ["-copyts"] if sound == "libopus" else []  # older ffmpeg moves every stream by the delay of Opus
    assert cues(read_back(output, *as_stored)) == expected != [] and film.read_bytes() == before
    assert [packets(output, n) for n in (0, 1)] == [packets(film, n) for n in (0, 1)]
    assert first_frame(output) == pytest.approx(first_frame(film), abs=0.002)
    assert probe(output, "stream_tags=language")["streams"][2]["tags"]["language"] == "eng"


@pytest.mark.parametrize("target", ["mkv", "mp4"])
@pytest.mark.parametrize(("source", "codec"), [("ts", "libx264"), ("avi", "mpeg4"), ("mpg", "mpeg2video")])
def test_older_containers_are_copied_whole_and_in_sync(parakeet, video, source, codec, target):
    film, output = video(f"a.{source}", "-c:v", codec, "-bf", 2, "-ar", 48000, "-c:a", "ac3"), f"b.{target}"
    Path("a.srt").write_text(CORRECTED, "utf-8")
    assert parakeet("render", "a.srt", "--video", film, "-o", output).code == 0
    assert cues(read_back(output)) == cues(CORRECTED)
    pictures = [ffmpeg("-i", path, "-map", "0:v", "-vsync", "passthrough", "-f", "md5", "-") for path in (film, output)]
    assert pictures[0] == pictures[1]


@pytest.mark.parametrize(("target", "language"), [("mkv", "ger"), ("mp4", "deu")])
def test_corrected_subtitles_keep_their_lines_and_italics_and_get_their_language(parakeet, video, target, language):
    Path("a.srt").write_text(CORRECTED, "utf-8")
    assert parakeet("render", "a.srt", "--video", video("a.mp4", *H264), "-o", f"b.{target}") == (0, "", "")
    shown = read_back(f"b.{target}")
    assert cues(shown) == cues(CORRECTED) and "<i>alte</i>" in shown and "#000000" not in shown
    assert probe(f"b.{target}", "stream_tags=language")["streams"][2]["tags"]["language"] == language


def test_other_tracks_fonts_chapters_and_tags_stay(parakeet, video):
    Path("a.srt").write_text(CORRECTED, "utf-8")
    Path("tags").write_text(";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=4000\ntitle=One\n")
    font = "-attach", "tags", "-metadata:s:t", "mimetype=font/ttf"
    inputs = "-i", video("plain.mkv", *H264), "-i", "a.srt", "-i", "tags", "-map", 0, "-map", 1, "-map_metadata", 2
    ffmpeg(*inputs, *font, "-c", "copy", "-metadata:s:a", "language=fin", "a.mkv")
    assert parakeet("transcribe", "a.mkv", "-o", "b.mkv").code == 0
    facts = probe("b.mkv", "stream=codec_type:stream_tags=language:chapter_tags=title:format_tags=title")
    assert sorted(s["codec_type"] for s in facts["streams"]) == ["attachment", "audio", "subtitle", "subtitle", "video"]
    assert facts["streams"][1]["tags"]["language"] == "fin" and read_back("b.mkv") == read_back("a.mkv")
    assert (facts["chapters"][0]["tags"]["title"], facts["format"]["tags"]["title"]) == ("One", "Film")


def test_a_phones_rotation_timecode_and_chapters_stay_in_mp4(parakeet, video):
    Path("tags").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=4000\ntitle=One\n")
    ffmpeg(
        "-i",
        video("plain.mov", *H264),
        "-i",
        "tags",
        "-c",
        "copy",
        "-metadata:s:v",
        "rotate=90",
        "-timecode",
        "01:00:00:00",
        "a.mov",
    )
    assert parakeet("transcribe", "a.mov", "-o", "b.mp4").code == 0
    old, new = (
        probe(name, "stream_side_data=rotation:stream_tags=timecode:chapter_tags=title") for name in ("a.mov", "b.mp4")
    )
    assert (new["streams"][0], new["chapters"]) == (old["streams"][0], old["chapters"]) and old["chapters"]


def test_what_cannot_be_written_is_refused_before_any_work(command, video, recording):
    def refused(*arguments):
        return command(*arguments, store=scripted.never_fetched).refused

    Path("a.srt").write_text(CORRECTED, "utf-8")
    ffmpeg("-i", video("plain.mkv", *H264, "-c:a", "aac"), "-i", "a.srt", "-c", "copy", "a.mkv")
    refused("transcribe", "a.mkv", "-o", "b.mp4")(4, "stream 2 of a.mkv (subtitle, subrip)", "write an .mkv")
    refused("transcribe", "a.mkv", "-o", "a.mkv", "--overwrite")(4, "is an input")
    refused("render", "a.srt", "--video", "a.mkv", "-o", "a.mkv", "--overwrite")(4, "is an input")
    refused("transcribe", "a.mkv", "-o", "plain.mkv")(4, "exists")
    refused("transcribe", recording("a.wav"), "-o", "b.mkv")(1, "no picture")
    refused("transcribe", "a.mkv", "-f", "ass", "-o", "b.mkv")(2, "no --format")
    refused("render", "a.srt", "-o", "b.mkv")(2, "--video")
    assert not list(Path().glob("b.*"))


def test_a_video_appears_only_when_whole_and_is_not_made_twice(parakeet, command, video):
    film = video("a.mkv", *H264, "-c:a", "flac")
    Path("cut.mkv").write_bytes(film.read_bytes()[: film.stat().st_size // 2])
    broken = parakeet("transcribe", "cut.mkv", "-o", "b.mkv")
    assert broken.code == 1 and "no video is written" in broken.err and not list(Path().glob("*b.mkv*"))
    assert parakeet("transcribe", film, "-o", "b.mkv", "--skip-existing").code == 0
    again = command("transcribe", film, "-o", "b.mkv", "--skip-existing", store=scripted.never_fetched)
    assert again == (0, "", "0 transcribed, 1 already done\n")


def test_cues_that_overlap_are_shown_together_in_mp4(parakeet, video):
    Path("a.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nOne\n\n2\n00:00:02,000 --> 00:00:04,000\nTwo\n")
    assert parakeet("render", "a.srt", "--video", video("a.mp4", *H264), "-o", "b.mp4").code == 0
    assert cues(read_back("b.mp4")) == [(1000, 2000, "One"), (2000, 3000, "One\nTwo"), (3000, 4000, "Two")]


@pytest.mark.parametrize(
    "encoder", [H264, (*H264, "-x264-params", "scenecut=0:keyint=50:b-adapt=0"), ("-c:v", "mjpeg")]
)
def test_shot_changes_are_found_to_the_frame_wherever_the_keyframes_are(video, encoder):
    picture = picture_of(video("a.mkv", *encoder, shots=(25, 34, 37, 15, 40), rate=25), with_shots=True)
    assert picture.rate == 25
    assert [round((shot - picture.first_frame) * 25, 1) for shot in picture.shots] == [25, 59, 96, 111]


def test_a_flash_is_no_shot_change():
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=160x96:d=2,negate=enable='eq(n,20)'", *H264, "a.mp4")
    assert picture_of(Path("a.mp4"), with_shots=True).shots == ()


def test_with_the_netflix_preset_cues_meet_the_shots_and_pass_the_check(parakeet, video):
    film = video("a.mp4", *H264, shots=(12, 78, 96))
    assert parakeet("transcribe", film, "--preset", "netflix", "-o", "a.srt") == (0, "", "")
    assert cues(Path("a.srt").read_text("utf-8"))[0][:2] == (500, 3667)
    assert parakeet("render", "a.srt", "--check", "--preset", "netflix", "--video", film)[:2] == (0, "")
    assert parakeet("transcribe", film, "-o", "plain.srt").code == 0
    checked = parakeet("render", "plain.srt", "--check", "--preset", "netflix", "--video", film)
    assert checked.code == 7 and "after a shot change" in checked.out and "between two frames" in checked.out
