"""The manual's examples, run as they are written."""

import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from parakeet_cli.about import EXAMPLE
from tests.places import ROOT, ffmpeg, program

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("model", "installed")]
VIDEOS = ["lectures/week 1/it's é.mp4", "lectures/week 2/it's é.mp4"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def block_with(page, phrase):
    (found,) = (block for block in blocks(page, "sh") if phrase in block)
    return found


def bash(script):
    done = subprocess.run([program("bash"), "-ec", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def recordings():
    for name in ("talk.wav", "film.mkv", *VIDEOS):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        ffmpeg("-i", EXAMPLE, name)


def subtitled():
    return [f"subs/{name}.srt" for name in VIDEOS] == sorted(
        path.as_posix() for path in Path("subs").rglob("*.srt") if "lighthouse" in path.read_text("utf-8")
    )


def test_the_readme_shows_real_output():
    shutil.copytree(EXAMPLE.parent, "examples")
    command = re.search(r"parakeet transcribe examples/\S+", block_with("README.md", "examples/"))[0]
    letters = [re.sub(r"[^\w\n]", "", text) for text in (bash(command), blocks("README.md", "text")[0])]
    assert letters[0] == letters[1]  # a comma may differ between kinds of CPU


def test_the_api_examples_run(recordings, capsys):
    async def microphone():
        for start in range(0, len(names["samples"]), 1600):
            yield names["samples"][start : start + 1600]

    async def answer(text):
        await asyncio.sleep(0.1)
        answered.append(text)

    names, answered = {}, []
    exec("\n".join(blocks("docs/api.md", "python")), names)
    asyncio.run(names["agent"](microphone(), answer))
    assert answered[-1].endswith("over the island.")
    out = capsys.readouterr().out
    assert out.count("lighthouse keeper") == 4 and " --> " in out and out.endswith("[EOU]\n")


def test_the_first_examples_of_usage_run(recordings):
    assert "lighthouse" in bash(blocks("docs/usage.md", "sh")[0])
    assert all(Path(name).is_file() for name in ("film.srt", "out/film.json", "subs/week 2/it's é.srt"))


def test_the_pipelines_run(recordings):
    program("jq")
    assert bash(block_with("docs/usage.md", "| jq")).count("lighthouse keeper") == 4


def test_the_line_of_jq_gives_whole_utterances(recordings):
    program("jq")
    line = block_with("docs/live.md", "| jq").replace("stream-mic", "stream-mic --input - <talk.wav")
    assert len(bash(line).split()) == 27


def test_gnu_parallel_shares_one_output_folder(recordings):
    program("parallel")
    bash(block_with("docs/cluster.md", "| parallel"))
    assert subtitled()


def test_the_editing_examples_run(recordings):
    bash(blocks("docs/editing.md", "sh")[0])
    assert all("lighthouse" in Path(f"talk.{kind}").read_text("utf-8") for kind in ("html", "srt", "md"))


def test_the_server_examples_run(recordings, capsys):
    command = [sys.executable, "-m", "parakeet_cli", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r":(\d+)/v1", line)))
            exec("\n".join(blocks("docs/serve.md", "python")).replace(":8000", f":{port}"), {})
        finally:
            server.kill()
    assert capsys.readouterr().out.count("lighthouse keeper") == 2
