import json
import os
import select
import shutil
import subprocess
import sys

import pytest

from parakeet_cli.about import EXAMPLE
from parakeet_cli.bench.scoring import score
from parakeet_cli.models.store import cache
from tests.places import speech
from tests.platforms import send_signal

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("model")]
TEXT = EXAMPLE.with_suffix(".txt").read_text("utf-8")


def test_the_example_is_transcribed_without_a_network(installed):
    ran = installed("transcribe", EXAMPLE, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert (ran.code, ran.err, score(TEXT, ran.out).wer, ran.out.count("\n")) == (0, "", 0, 3)


def test_bench_needs_no_argument(installed):
    figures = json.loads(installed("bench", "--json").out)
    assert (figures["wer"], figures["words"], figures["precision"]) == (0, 27, "int8")


@pytest.mark.parametrize("chunking", ["pauses", "fixed"])
def test_the_output_is_the_same_for_any_number_of_threads(installed, chunking):
    arguments = ["transcribe", EXAMPLE, "-f", "json", "--chunking", chunking, "--center", 4]
    runs = [installed(*arguments, "--threads", 1), installed(*arguments, "--threads", 3)]
    as_a_long_job = installed(*arguments, shutil.copy(EXAMPLE, "copy.flac"), "--threads", 2)
    assert runs[0].out == runs[1].out == as_a_long_job.out.splitlines(keepends=True)[0]
    assert score(TEXT, json.loads(runs[0].out)["text"]).wer < 15


@pytest.mark.parametrize("name", ["jfk_441khz.m4a", "jfk.flac"])
def test_a_real_voice(installed, name):
    assert "ask what you can do for your country" in installed("transcribe", speech("formats") / name).out.lower()


def test_the_streaming_model_on_its_real_weights(installed):
    if "eou-120m" not in cache.stored():
        pytest.skip("`parakeet models pull eou-120m` has not been run")
    ran = installed("transcribe", EXAMPLE, "--model", "eou-120m", "--eou")
    assert ran.out.endswith(" [EOU]\n") and score(TEXT, ran.out.replace("[EOU]", "")).wer < 15


def listening(*arguments):
    process = subprocess.Popen(["parakeet", "stream-mic", *arguments], stdout=-1, stderr=-1, text=True)
    assert process.stderr.readline().startswith("listening to")
    return process


def test_a_44100_hz_microphone_gives_the_utterance(installed, sound_server):
    assert installed("stream-mic", "--list-devices").out == "0\tMonitor of room\n1\tMonitor of speakers\n"
    process = listening("--eou", "--mic", "room")
    sound_server.play(room=EXAMPLE)
    select.select([process.stdout], [], [], 60)
    send_signal(process)
    out, _ = process.communicate(timeout=60)
    assert process.returncode == 0 and out.endswith(" [EOU]\n") and score(TEXT, out.replace("[EOU]", "")).wer < 8


def test_a_microphone_that_goes_away_gets_a_message(installed, sound_server):
    process = listening()
    sound_server.process.kill()
    _, err = process.communicate(timeout=60)
    assert process.returncode == 5 and "stopped sending audio" in err


@pytest.fixture(scope="session")
def long_sets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets")
    subprocess.run([sys.executable, speech("long_form.py"), folder], check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("natural", 16.5),
        *(
            pytest.param(*row, marks=pytest.mark.slow)
            for row in [("music", 1.2), ("clean", 2.1), ("other", 4.4), ("fleurs", 5.3)]
        ),
    ],
)
def test_long_recordings_keep_their_words(installed, long_sets, name, most):
    figures = json.loads(installed("bench", long_sets / name, "--json").out)
    assert figures["wer"] <= most and (name == "natural" or figures["longest_lost_run"] < 5)


@pytest.mark.slow
def test_turns_are_marked_at_real_pace(installed, long_sets):
    figures = json.loads(installed("bench", long_sets / "turns", "--live", "--json").out)
    assert figures["missed_markers"] <= 1 and figures["extra_markers"] <= 8
