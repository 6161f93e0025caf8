"""Commit f07b709 is released. What its manual shows keeps working, and what any release stored still opens."""

import json
import re
from pathlib import Path

import pytest

from parakeet_cli import Options, read_transcripts, render
from parakeet_cli.errors import ExitCode
from parakeet_cli.serve.server import make_app
from parakeet_cli.serve.service import Service
from parakeet_cli.serve.settings import ServerSettings
from tests import scripted
from tests.released import recordings, surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "f07b709.json").read_text("utf-8"))
_WAIT = re.compile(r'("eou", "time": |"eou_time": )[\d.]+')  # how long a marker waits is no promise
BENCH_FIELDS = """label model precision device cpu threads files audio_seconds load_seconds run_seconds times_real_time
    times_real_time_with_load stage_seconds peak_memory_mb encoded_share repaired_share gaps scored_files wer words
    substitutions deletions insertions longest_lost_run worst_files"""


def holds(new, old):
    """Whether `new` has all that `old` has, with the same values."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_each_command_keeps_its_flags_with_their_defaults_and_variables():
    for name, old in RELEASED["commands"].items():
        flags = surface.commands()[name]
        for flag, was in old.items():  # one that may now be repeated can still be given once
            was = was | {"default": "5/6"} if flag == "--min-cue-seconds" else was  # the changelog has it
            assert flags[flag] in (was, was | {"repeatable": True}), flag


def test_the_server_keeps_its_routes():
    routes = make_app(Service(scripted.loaded(), Options(), ServerSettings())).routes
    served = {f"{' '.join(sorted(getattr(route, 'methods', None) or ['WS']))} {route.path}" for route in routes}
    assert set(RELEASED["routes"]) <= served


def test_each_python_name_takes_the_same_arguments():
    signatures = surface.signatures()
    assert set(RELEASED["python"]) <= set(signatures)
    for name, old in RELEASED["python"].items():
        if old is not None:
            old = [[*p[:2], str(5 / 6)] if p[0] == "min_cue_seconds" else p for p in old]  # the changelog has it
            new = signatures[name]
            by_position = [parameter for parameter in old if parameter[1] == "POSITIONAL_OR_KEYWORD"]
            assert new[: len(by_position)] == by_position and all(parameter in new for parameter in old), name
            assert all(p[2] != "required" or p[1].startswith("VAR_") for p in new if p not in old), name


def test_the_exit_codes():
    assert holds({code.name: code.value for code in ExitCode}, RELEASED["exit_codes"])


@pytest.mark.parametrize("fields", [{"dropped": True}, {"dropped": True, "reason": "dropped"}])
def test_a_dropped_gap_is_read_as_each_release_stored_it(fields):
    Path("a.jsonl").write_text(json.dumps({"type": "gap", "start": 1, "end": 2} | fields))
    (transcript,) = read_transcripts("a.jsonl")
    assert json.loads(render(transcript, "jsonl")) == {"type": "gap", "start": 1, "end": 2, "reason": "dropped"}


@pytest.mark.parametrize("format", ["json", "jsonl"])
@pytest.mark.parametrize("name", recordings.RUNS)
def test_transcripts_keep_their_fields_and_values(parakeet, name, format):
    recordings.write()
    old = (HERE / "transcripts" / f"{name}.{format}").read_text("utf-8")
    new = parakeet(*recordings.RUNS[name], "-f", format).out
    assert holds(*(list(map(json.loads, _WAIT.sub(r"\g<1>0", text).splitlines())) for text in (new, old)))


def test_bench_keeps_its_fields(parakeet, recording):
    Path("a.txt").write_text("one two")
    assert set(BENCH_FIELDS.split()) <= set(json.loads(parakeet("bench", recording("a.wav"), "--json").out))
