import json
import os
from pathlib import Path

import pytest

from parakeet_cli.cli.main import run
from parakeet_cli.errors import OutputError
from tests.platforms import native, needs_fifos, symlink
from tests.scripted import SENTENCES, never_fetched, store


def tree(folder):
    """Return the text of each file below the folder, leaving out the records in `.parakeet`."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.parent.name != ".parakeet")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_outputs_mirror_the_tree_and_never_share_a_name(parakeet, recording):
    for name, script in {
        "in/a/x.wav": "One",
        "in/b/x.wav": "two",
        "in/b/x.flac": "three",
        "in/é y.wav": "four",
    }.items():
        recording(name, f"_ {script} _")
    Path("in/notes.txt").write_text("not audio")
    assert parakeet("transcribe", "in", "-o", "out") == (0, "", "4 transcribed\n")
    assert tree("out") == {"a/x.txt": "One\n", "b/x.wav.txt": "two\n", "b/x.flac.txt": "three\n", "é y.txt": "four\n"}
    parakeet("transcribe", "in/a/x.wav", "in/b/x.wav", "-o", "two/", "-f", "srt", "-f", "vtt")
    assert sorted(tree("two")) == ["a/x.srt", "a/x.vtt", "b/x.srt", "b/x.vtt"]


def test_a_files_extension_picks_the_format(parakeet, recording):
    parakeet("transcribe", recording("a.wav", "_ six. _"), "-o", "new/a.vtt")
    assert Path("new/a.vtt").read_text() == "WEBVTT\n\n00:00:00.800 --> 00:00:01.634\nsix.\n\n"


def test_an_existing_output_needs_overwrite_and_an_input_is_never_replaced(parakeet, recording):
    path, _ = recording("a.wav"), Path("a.txt").write_text("mine")
    parakeet("transcribe", path, "-o", "a.txt").refused(4, "--overwrite", "--skip-existing")
    parakeet("transcribe", path, "-o", "a.txt", "--hotwords", "a.txt", "--overwrite").refused(4, "is an input")
    assert Path("a.txt").read_text() == "mine"
    assert parakeet("transcribe", path, "-o", "a.txt", "--overwrite").code == 0
    assert Path("a.txt").read_text() == "One two six.\n"


def test_links_cannot_hide_an_input_or_run_in_a_loop(parakeet, recording):
    symlink(recording("a.wav"), "link.txt"), symlink("loop.srt", "loop.srt")
    parakeet("transcribe", "a.wav", "-o", "link.txt", "--overwrite").refused(4, "is an input")
    parakeet("transcribe", "a.wav", "-o", "loop.srt").refused(4, "symbolic links")


def test_an_unwritable_destination_is_found_before_the_work(command, recording):
    command("transcribe", recording("a.wav"), "-o", "a.wav/out/", store=never_fetched).refused(4, "cannot write")


@pytest.mark.parametrize("bad", ["a.wav", "c.wav"])
def test_a_bad_file_does_not_stop_the_rest(parakeet, recording, bad):
    recording("in/b.wav"), recording("in/d.wav"), Path("in", bad).write_text("not audio")
    ran = parakeet("transcribe", "in", "-o", "out")
    assert (ran.code, sorted(tree("out"))) == (1, ["b.txt", "d.txt"])
    assert ran.err.endswith(native(f"error: 2 transcribed, 1 failed: in/{bad}\n"))


@needs_fifos
def test_an_interrupted_batch_resumes_with_the_file_that_was_cut(parakeet, spawn, recording):
    recording("in/a.wav", SENTENCES)
    os.mkfifo("in/b.wav")
    process = spawn("transcribe", "in/a.wav", "in/b.wav", "-o", "out")
    with open("in/b.wav", "wb") as pipe:
        pipe.write(recording("b.wav", SENTENCES * 30).read_bytes()[:-1000])
        process.kill()
    process.wait()
    assert list(tree("out")) == ["a.txt"]
    Path("out/a.txt").write_text("finished")
    os.replace("b.wav", "in/b.wav")
    assert parakeet("transcribe", "in", "-o", "out", "--skip-existing") == (0, "", "1 transcribed, 1 already done\n")
    assert tree("out")["a.txt"] == "finished" and tree("out")["b.txt"].count("\n") == 60


def test_a_truncated_recording_is_never_taken_for_done(parakeet, recording):
    os.truncate(recording("a.wav", SENTENCES * 2), 180_000)
    resume = ["transcribe", "a.wav", "-o", "out/", "--skip-existing"]
    assert [parakeet(*resume).code, parakeet(*resume).code, tree("out")["a.txt"].count("\n")] == [1, 1, 2]
    recording("a.wav", SENTENCES * 2)
    assert (parakeet(*resume).code, list(tree("out")), tree("out")["a.txt"].count("\n")) == (0, ["a.txt"], 4)


def test_several_files_on_stdout_stay_apart(parakeet, recording):
    both = ["transcribe", recording("a.wav", "_ One _"), recording("b.wav", "_ two _")]
    assert parakeet(*both).out == "==> a.wav <==\nOne\n\n==> b.wav <==\ntwo\n"
    assert (
        parakeet(*both, "-f", "tsv").out
        == "start\tend\ttext\tfile\n0.800\t1.120\tOne\ta.wav\n0.800\t1.120\ttwo\tb.wav\n"
    )
    for format in ("json", "jsonl"):
        records = map(json.loads, parakeet(*both, "-f", format).out.splitlines())
        assert [(record["file"], record["text"]) for record in records] == [("a.wav", "One"), ("b.wav", "two")]
    parakeet(*both, "-f", "srt").refused(2, "-o FOLDER")


def test_odd_names_stop_nothing(parakeet, recording):
    long = "n" * 251
    recording("in/a.wav"), recording(f"in/{long}.wav"), recording("x.wav").rename("in/x.raw")
    ran = parakeet("transcribe", "in", "in/x.raw", "-f", "jsonl", "-o", "out/")
    assert ran.code == 0 and "passed over 1" in ran.err and len(tree("out")) == 3


@needs_fifos
def test_a_fifo_in_a_folder_is_passed_over(parakeet, recording):
    recording("in/a.wav"), os.mkfifo("in/pipe.wav")
    ran = parakeet("transcribe", "in", "-o", "out/")
    assert ran.code == 0 and "passed over 1" in ran.err and list(tree("out")) == ["a.txt"]


def test_a_library_that_windows_cannot_load_gets_one_line(command, recording):
    def unloadable(name, precision):
        raise ImportError("DLL load failed while importing onnxruntime_pybind11_state")

    command("transcribe", recording("a.wav"), store=unloadable).refused(3, "Visual C++ Redistributable")


def test_a_folder_gives_rarer_kinds_of_recording_but_not_its_bins_and_previews(parakeet, recording):
    for name in ("memo.qta", "take.BWF", "#recycle/a.wav", "@eaDir/b.mp4/c.mp4", "deep/$RECYCLE.BIN/d.wav"):
        os.renames(recording("x.wav"), f"in/{name}")
    assert parakeet("transcribe", "in", "-o", "out/") == (0, "", "2 transcribed\n")
    assert sorted(tree("out")) == ["memo.txt", "take.txt"]


def test_a_folder_whose_every_write_fails_stops(parakeet, recording, monkeypatch):
    def full(path, *_):
        raise OutputError(f"cannot write {path}")

    monkeypatch.setattr("parakeet_cli.batch.saving.replacing", full)
    for name in "abcdef":
        recording(f"in/{name}.wav")
    ran = parakeet("transcribe", "in", "-o", "out/")
    assert ran.code == 4 and ran.err.count("cannot write") == 2 and "stopped" in ran.err


def test_two_runs_that_resume_the_same_files_both_finish(spawn, recording):
    for index in range(20):
        recording(f"in/{index}.wav")
    runs = [spawn("transcribe", "in", "-o", "out/", "--skip-existing") for _ in range(2)]
    assert [run.wait(60) for run in runs] == [0, 0] and len(tree("out")) == 20


def test_huge_numbers_and_a_lack_of_memory_get_one_true_line(parakeet, command, recording):
    def exhausted(name, precision):
        raise MemoryError

    parakeet("transcribe", recording("a.wav"), "--max-lines", "9" * 400).refused(2, "--max-lines")
    parakeet("stream-mic", "--input", "-", "--rate", 0).refused(2, "--rate")
    command("transcribe", "a.wav", store=exhausted).refused(3, "out of memory")


def test_wildcards_are_expanded_where_the_shell_does_not(monkeypatch):
    """Typer does that on Windows, but only for arguments that it reads itself."""
    given = []
    monkeypatch.setattr("parakeet_cli.cli.app.app", lambda arguments, **_: given.append(arguments))
    monkeypatch.setattr("sys.argv", ["parakeet", "transcribe", "*.wav"])
    assert (run(None), given) == (0, [None])


def test_a_file_that_appears_during_the_run_is_not_overwritten(command, recording):
    meanwhile = store(before=lambda *_: Path("a.txt").write_text("mine"))
    command("transcribe", recording("a.wav"), "-o", "a.txt", store=meanwhile).refused(4, "a.txt exists", "a.2.txt")
    assert (Path("a.txt").read_text(), Path("a.2.txt").read_text()) == ("mine", "One two six.\n")
