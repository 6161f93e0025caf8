"""Without --overwrite, text is never destroyed; and a recording is never taken for another."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from parakeet_cli.cli.signals import Stopped
from parakeet_cli.errors import ModelError
from parakeet_cli.system.atomic import replacing
from tests.models.graphs import write_voice
from tests.places import ffmpeg
from tests.platforms import as_stored, mode_of, native
from tests.scripted import SENTENCES, never_fetched, store
from tests.speakers.test_labels import ANA, BOB

AGAIN = ["transcribe", "in", "-f", "json,srt", "-o", "out/", "--skip-existing"]
DONE = (0, "", "0 transcribed, 1 already done\n")
FIRST, GROWN, OTHER = "_ One two six. _", "_ One two six. _ nine _", "_ One nine six. _"


@pytest.fixture
def archive(parakeet, recording):
    recording("in/a.wav", FIRST)
    assert parakeet(*AGAIN).code == 0


def text(name):
    return Path(name).read_text()


def listed(folder="out"):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def correct(old="two", new="too", name="out/a.json"):
    document = json.loads(text(name))
    document["segments"][0]["text"] = document["segments"][0]["text"].replace(old, new)
    Path(name).write_text(json.dumps(document))


def as_release_left_it(recording="in/a.wav"):
    """Commit 3ed8807 kept a note beside each output, and no hash in the JSON."""

    def source(path):
        facts = os.stat(path)
        return [facts.st_size, facts.st_mtime_ns, hashlib.sha256(Path(path).read_bytes()).hexdigest()]

    options = json.loads(text("out/.parakeet/a.json.record"))["records"][0]["options"]
    shutil.rmtree("out/.parakeet")
    document = {key: value for key, value in json.loads(text("out/a.json")).items() if key != "recordings"}
    Path("out/a.json").write_text(json.dumps(document) + "\n")
    for name, more in {"a.json": {}, "a.srt": {"transcript": source("out/a.json")}}.items():
        sources = {"recording": source(recording), **more}
        note = {"version": 1, "output": source(f"out/{name}")[2], "options": options, "sources": sources}
        Path(f"out/.{name}.made").write_text(json.dumps(note))


def test_a_single_run_leaves_one_file(parakeet, recording):
    parakeet("transcribe", recording("film/film.wav"), "-o", "film/film.srt")
    assert sorted(os.listdir("film")) == ["film.srt", "film.wav"]


@pytest.mark.parametrize("first_flags", [[], ["--skip-existing"]])
def test_recordings_of_one_name_each_keep_their_text(parakeet, command, recording, first_flags):
    days = {"mon": "One", "tue": "two", "wed": "three"}
    for day, word in days.items():
        os.utime(recording(f"{day}/REC001.wav", f"_ {word} _"), (0, 0))  # of one size, from a recorder with no clock
        ran = parakeet("transcribe", day, "-o", "t/", *(first_flags if day == "mon" else ["--skip-existing"]))
    assert (
        (ran.code, ran.err.count("\n")) == (0, 1)
        and native("t/REC001.txt") in ran.err
        and native("t/REC001.3.txt") in ran.err
    )
    assert [text(f"t/REC001{number}.txt") for number in ("", ".2", ".3")] == ["One\n", "two\n", "three\n"]
    os.remove("t/REC001.txt"), os.remove("t/REC001.2.txt")
    assert command("transcribe", "wed", "-o", "t/", "--skip-existing", store=never_fetched) == DONE


def test_an_output_with_an_extension_of_its_own_is_numbered_too(parakeet, recording):
    for word in ("One", "two", "three", "two"):
        recording("a.wav", f"_ {word} _")
        assert parakeet("transcribe", "a.wav", "-f", "txt", "-o", "out/x.log", "--skip-existing").code == 0
    assert {name: text(f"out/{name}") for name in listed()} == {
        "x.log": "One\n",
        "x.2.log": "two\n",
        "x.3.log": "three\n",
    }


def test_one_name_never_stands_for_two_recordings(archive, parakeet, recording):
    parakeet("transcribe", recording("tue/a.wav", OTHER), "-f", "vtt", "-o", "out/", "--skip-existing")
    assert listed() == ["a.2.vtt", "a.json", "a.srt"]


def test_a_copy_keeps_a_text_of_its_own_when_the_original_grows(archive, parakeet, recording):
    recording("in/a.wav", OTHER), parakeet(*AGAIN), shutil.copy("in/a.wav", "in/a.2.wav")
    recording("in/a.wav", OTHER + " five _"), parakeet(*AGAIN)
    assert parakeet(*AGAIN).err == "0 transcribed, 2 already done\n"


def test_json_without_a_record_still_knows_its_recording(parakeet, recording):
    parakeet("transcribe", recording("mon/a.wav", FIRST), "-f", "json,srt", "-o", "out/a.json")
    recording("in/a.wav", OTHER)
    assert parakeet(*AGAIN).code == 0 and listed() == ["a.2.json", "a.2.srt", "a.json", "a.srt"]


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3"])
def test_a_recording_that_has_grown_is_done_again_in_place(parakeet, recording, kind):
    os.mkdir("in")
    for script in (SENTENCES * 3, SENTENCES * 3 + "café _"):
        ffmpeg("-i", recording("a.wav", script), f"in/a.{kind}")
        assert parakeet(*AGAIN) == (0, "", "")
    assert listed() == ["a.json", "a.srt"] and "caf" in text("out/a.srt") and "caf" in text("out/a.json")
    assert parakeet(*AGAIN) == DONE


@pytest.mark.parametrize("script", [OTHER, "_ One two ten. _ nine _", "One two six. _ _ _", "_ One two"])
def test_a_recording_that_is_replaced_gets_a_text_of_its_own(archive, parakeet, recording, script):
    before, facts = text("out/a.srt"), os.stat("in/a.wav")
    os.utime(recording("in/a.wav", script), ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert native("out/a.2.srt") in parakeet(*AGAIN).err and text("out/a.srt") == before
    assert parakeet(*AGAIN) == DONE


@pytest.mark.parametrize("edited", ["out/a.json", "out/a.srt"])
def test_an_edited_text_outlives_the_growth_of_its_recording(archive, parakeet, recording, edited):
    Path(edited).write_text(text(edited).replace("two", "too"))
    recording("in/a.wav", GROWN)
    assert parakeet(*AGAIN).code == 0 and "too" in text(edited) and "nine" in text("out/a.2.srt")
    assert parakeet(*AGAIN) == DONE


def test_another_part_of_a_grown_recording_replaces_nothing(archive, parakeet, recording):
    recording("in/a.wav", GROWN)
    parakeet(*AGAIN, "--start", 2.4)
    assert "two" in text("out/a.srt") and "two" not in text("out/a.2.srt")


def test_a_run_that_fails_replaces_no_longer_text(archive, command, recording):
    def broken(*_):
        raise ModelError("broken")

    recording("in/a.wav", GROWN)
    assert command(*AGAIN, store=store(before=broken)).code == 3
    assert "two" in text("out/a.srt") and "two" in text("out/a.json")


@pytest.mark.parametrize("records", ["ours", "the release's", "none"])
def test_other_formats_come_from_the_corrected_json(archive, command, records):
    if records != "ours":
        as_release_left_it()
    if records == "none":
        os.remove("out/.a.json.made"), os.remove("out/.a.srt.made"), os.remove("out/a.srt")
    correct()
    assert command(*AGAIN, "-f", "txt", store=never_fetched).code == 0
    assert text("out/a.txt") == "One too six.\n" and "too" in text("out/a.srt")
    correct("too", "to")
    assert command("render", "out", "-f", "srt,txt", "-o", "out/", "--skip-existing").code == 0
    assert text("out/a.txt") == "One to six.\n" and "One to six." in text("out/a.srt")


@pytest.mark.parametrize("how", [["render", "a.corrected.json"], ["align", "out/a.json", "mine.txt"]])
def test_subtitles_from_a_corrected_text_stay(archive, parakeet, recording, how):
    correct(name=shutil.copy("out/a.json", "a.corrected.json"))
    Path("mine.txt").write_text("One too six.")
    assert parakeet(*how, "-o", "out/a.srt", "--overwrite").code == 0
    assert parakeet(*AGAIN) == DONE
    recording("in/a.wav", GROWN)
    assert parakeet(*AGAIN).code == 0 and "too" in text("out/a.srt") and "nine" in text("out/a.2.srt")


def test_rendered_files_follow_their_own_transcript_and_no_other(archive, parakeet, recording):
    render = ["render", "out/a.json", "-o", "texts/", "--skip-existing"]
    parakeet(*render), recording("in/a.wav", GROWN), parakeet(*AGAIN), parakeet(*render), correct(), parakeet(*render)
    assert listed("texts") == ["a.txt"] and text("texts/a.txt") == "One too six. nine\n"
    parakeet(*AGAIN), os.remove("out/a.json")  # the correction is now only in the other formats
    parakeet(*AGAIN), parakeet(*AGAIN), parakeet(*render)
    assert "too" in text("texts/a.txt") and "too" in text("out/a.srt") and "two" in text("texts/a.2.txt")
    parakeet("transcribe", recording("b.wav", "_ five _"), "-o", "b.json"), shutil.copy("b.json", "out/a.json")
    assert native("texts/a.3.txt") in parakeet(*render).err


def test_subtitles_that_are_corrected_are_rendered_again_but_others_are_not_taken_for_them(archive, parakeet):
    render = ["render", shutil.copy("out/a.srt", "a.srt"), "-o", "texts/", "--skip-existing"]
    for old, new in [("", ""), ("two", "too"), ("00:00:0", "00:01:0")]:
        Path("a.srt").write_text(text("a.srt").replace(old, new).replace("six", "ten" if "01" in new else "six"))
        parakeet(*render)
    assert [text(f"texts/{name}") for name in listed("texts")] == ["One too ten.\n", "One too six.\n"]


def test_after_voices_apply_a_grown_recording_is_done_again_with_the_names(parakeet, recording, monkeypatch):
    monkeypatch.setenv("PARAKEET_SPEAKER_MODEL", str(write_voice(Path("voice.onnx"))))
    recording("in/a.wav", "_ " + ANA + BOB), parakeet(*AGAIN, "--speakers")
    parakeet("voices", "add", "Bob", "out/a.json", "Speaker 2"), parakeet("voices", "apply", "out")
    assert parakeet(*AGAIN, "--speakers").code == 0 and "Bob:" in text("out/a.srt")
    recording("in/a.wav", "_ " + ANA + BOB + ANA + BOB)
    assert parakeet(*AGAIN, "--speakers") == (0, "", "") and text("out/a.srt").count("Bob:") == 2


@pytest.mark.parametrize("renames", range(6))
def test_a_run_that_stops_between_any_two_writes_is_finished_by_the_next(
    archive, parakeet, recording, monkeypatch, renames
):
    left, rename = iter(range(renames)), Path.replace

    def stopping(path, target):
        if next(left, None) is None:
            raise Stopped(signal.SIGINT)
        return rename(path, target)

    recording("in/a.wav", GROWN)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(Path, "replace", stopping)
        parakeet(*AGAIN)
    recording("in/a.wav", GROWN + " five _")
    assert parakeet(*AGAIN).code == 0 and listed() == ["a.json", "a.srt"] and "five" in text("out/a.srt")


def test_an_edit_that_is_made_during_a_run_is_kept(archive, command, recording):
    recording("in/a.wav", GROWN)
    ran = command(*AGAIN, store=store(before=lambda *_: Path("out/a.srt").write_text("mine")))
    assert text("out/a.srt") == "mine" and "nine" in text("out/a.2.srt") and native("out/a.2.srt") in ran.err
    assert command(*AGAIN, store=never_fetched) == DONE


def test_a_recording_that_is_replaced_during_a_run_is_not_done(command, parakeet, recording):
    recording("in/a.wav", FIRST)
    command(*AGAIN, store=store(before=lambda *_: os.replace(recording("next.wav", OTHER), "in/a.wav")))
    assert parakeet(*AGAIN).code == 0 and "two" in text("out/a.srt") and "nine" in text("out/a.2.srt")


def test_a_change_of_permissions_changes_no_name(parakeet, command, recording):
    recording("in/x.wav", FIRST), parakeet("transcribe", "in", "-o", "out/")
    recording("in/x.flac", OTHER), os.chmod("in/x.wav", 0o640)
    for _ in range(2):
        parakeet("transcribe", "in", "-o", "out/", "--skip-existing"), os.chmod("in/x.flac", 0o640)
        assert {name: text(f"out/{name}").split()[1] for name in listed()} == {"x.txt": "two", "x.flac.txt": "nine"}


def test_a_missing_format_is_what_the_first_run_would_have_written(parakeet, command, recording):
    flags = ["--replace", "two=two two", "-o", "out/", "--skip-existing"]
    parakeet("transcribe", recording("a.wav"), "-f", "json", *flags)
    command("transcribe", "a.wav", *flags, store=never_fetched)
    assert text("out/a.txt") == "One two two six.\n"


def test_json_with_other_options_or_of_another_program_is_not_used(archive, parakeet, recording):
    parakeet("transcribe", "in", "-o", "out/", "--skip-existing", "--end", 1.2)
    assert text("out/a.txt") == "One\n"
    Path("out/b.json").write_text('{"title": "a video"}')
    parakeet("transcribe", recording("b.wav"), "-o", "out/", "--skip-existing")
    assert text("out/b.txt") == "One two six.\n"


@pytest.mark.parametrize("records", ["ours", "the release's", "none"])
def test_a_copy_of_a_finished_tree_is_finished_and_growth_is_noticed(
    archive, command, parakeet, recording, monkeypatch, records
):
    if records != "ours":
        as_release_left_it()
    for name in ("in", "out"):
        ignore = shutil.ignore_patterns("*.made") if records == "none" else None
        shutil.copytree(name, f"copy/{name}", ignore=ignore, copy_function=shutil.copyfile)
    monkeypatch.chdir("copy")
    ran = command(*AGAIN, store=never_fetched)
    assert ran.err.endswith(DONE[2]) and ("count as done" in ran.err) == (records == "none")
    assert command(*AGAIN, store=never_fetched) == DONE and not list(Path("out").glob(".*.made"))
    recording("in/a.wav", GROWN), parakeet(*AGAIN)
    assert "nine" in text("out/a.2.srt" if records == "none" else "out/a.srt")


def test_growth_since_the_release_last_ran_is_noticed(archive, parakeet, recording):
    as_release_left_it(), recording("in/a.wav", GROWN)
    assert parakeet(*AGAIN).code == 0 and "nine" in text("out/a.srt") and listed() == ["a.json", "a.srt"]


@pytest.mark.parametrize("name", ["out/.parakeet/a.srt.record", "out/.a.srt.made"])
def test_a_malformed_record_counts_as_absent(archive, command, name):
    if name.endswith(".made"):
        as_release_left_it()
    good = text(name)
    wrong_types = [good.replace('"sha256": "', '"sha256": 1, "x": "'), good.replace("[", "[[").replace("]", "]]")]
    for bad in ["", "[]", "null", '{"version": 1, "sources": 3}', "[" * 10**5, good[:-9], *wrong_types]:
        Path("out/.parakeet/a.srt.record").unlink(missing_ok=True)
        Path(name).write_text(bad)
        ran = command(*AGAIN, store=never_fetched)
        assert ran.code == 0 and ran.err.endswith(DONE[2]), bad[:50]


def test_the_next_run_removes_what_a_killed_one_left_but_not_what_a_living_one_writes(archive, parakeet):
    killed = """import os, pathlib; from parakeet_cli.system.atomic import replacing
with replacing(pathlib.Path("out/b.txt")) as file: file.write(b"private"); file.flush(); os._exit(1)"""
    subprocess.run([sys.executable, "-c", killed])
    assert list(Path("out").glob(".parakeet-*"))
    with replacing(Path("out/c.txt")) as file:
        file.write(b"living")
        assert parakeet(*AGAIN) == DONE
    assert text("out/c.txt") == "living" and not list(Path("out").glob(".parakeet-*"))


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_an_output_that_is_replaced_keeps_its_permissions(archive, parakeet, mode):
    os.chmod("out/a.srt", mode)
    parakeet("transcribe", "in", "-f", "srt", "-o", "out/", "--overwrite")
    assert mode_of("out/a.srt") == as_stored(mode)


@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_a_new_output_follows_the_umask(parakeet, recording, umask, request):
    os.chmod(recording("in/a.wav"), 0o644)
    request.addfinalizer(partial(os.umask, os.umask(umask)))
    assert parakeet(*AGAIN).code == 0 and mode_of("out/a.srt") == as_stored(0o666 & ~umask)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_no_output_is_more_readable_than_its_recording(parakeet, recording, mode, request):
    request.addfinalizer(partial(os.umask, os.umask(0o022)))
    os.chmod(recording("in/a.aiff"), mode)
    parakeet(*AGAIN, "-f", "html"), parakeet("render", "out/a.json", "-o", "out/a.txt")
    assert listed() == ["a.html", "a.html.mp4", "a.json", "a.srt", "a.txt"]
    assert {mode_of(f"out/{name}") for name in listed()} == {as_stored(mode)}
