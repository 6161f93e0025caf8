"""Defaults and presets from config.toml."""

import json
from pathlib import Path

import pytest
import typer

from parakeet_cli.cli.app import app
from parakeet_cli.cli.config import config_path


@pytest.fixture
def configured(parakeet, recording):
    recording("a.wav", "One two six. _0.4")

    def call(config, *arguments, encoding="utf-8"):
        config_path().parent.mkdir(parents=True, exist_ok=True)
        config_path().write_text(config, encoding)
        return parakeet(*arguments or ("transcribe", "a.wav"))

    return call


def test_tests_do_not_see_the_users_files(tmp_path):
    assert config_path().is_relative_to(tmp_path)


def test_a_flag_wins_over_a_preset_and_a_preset_over_a_default(configured):
    config = '[transcribe]\nformat = "srt"\n[preset.web]\nformat = "vtt"\nport = 1\n[preset.plain]\nformat = ["txt"]'

    def first_word(*flags):
        return configured(config, "transcribe", "a.wav", *flags).out.split()[0]

    assert [first_word(), first_word("--preset", "web"), first_word("--no-config")] == ["1", "WEBVTT", "One"]
    assert first_word("-f", "tsv", "--preset", "web") == "start"
    assert first_word("--preset", "web", "--preset", "plain") == "One"
    configured(config, "transcribe", "a.wav", "--preset", "wbe").refused(2, "netflix, bbc, web, plain")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_is_read(configured, encoding):
    assert configured('[transcribe]\nreplace = {two = "zwölf"}', encoding=encoding).out == "One zwölf six.\n"


def test_a_default_gives_way_to_a_flag_that_it_would_contradict(configured):
    config = '[transcribe]\nformat = "srt"\nskip-existing = true\nsplit_channels = true'
    assert configured(config, "transcribe", "a.wav", "-o", "a.json", "--overwrite", "--channel", 1) == (0, "", "")
    assert json.loads(Path("a.json").read_text())["text"] == "One two six."
    config = "[transcribe]\nspeakers = true\nmax-speakers = 3\neou = true"
    assert configured(config, "transcribe", "a.wav", "--no-speakers") == (0, "One two six. [EOU]\n", "")


def test_every_switch_has_a_flag_that_turns_it_off(configured):
    for command in typer.main.get_command(app).commands.values():
        switches = [option for option in command.params if getattr(option, "is_flag", False)]
        flags = [flag for option in command.params for flag in (*option.opts, *option.secondary_opts)]
        assert all(option.secondary_opts for option in switches if option.name != "no_config")
        assert len(flags) == len(set(flags))
    config = "[transcribe]\ntimestamps = false\nformat = 'md'"
    assert "0:00" not in configured(config).out
    assert "0:00" in configured(config, "transcribe", "a.wav", "--timestamps").out


def test_a_list_is_found_beside_the_settings_and_a_table_can_name_a_preset(configured):
    config_path().parent.mkdir(parents=True)
    config_path().with_name("words.txt").write_text("two=2")
    assert configured('[transcribe]\npreset = "mine"\n[preset.mine]\nreplacements = "words.txt"').out == "One 2 six.\n"


def test_the_user_can_change_a_built_in_preset_and_a_subcommand_has_a_table(configured):
    config = "[preset.netflix]\nmax-line-width = 10\nfps = 25\n[glossary.add]\nquiet = true"
    shown = configured(config, "transcribe", "a.wav", "-f", "srt", "--preset", "netflix").out
    assert "One two\nsix." in shown and configured(config, "glossary", "add", "Ana") == (0, "", "")


@pytest.mark.parametrize(
    ("config", "phrases"),
    [
        ('[transcribe]\nfromat = "srt"', ["fromat in [transcribe]", "did you mean format?"]),
        ("[serve]\nclean = true", ["clean in [serve]"]),
        ("[preset.x]\ncolour = 1", ["colour in [preset.x]"]),
        ("[transcribes]\nclean = true", ["[transcribes]", "did you mean transcribe?"]),
        ("threads = 2", ["threads must stand in a table"]),
        ('[transcribe]\nclean = "no"', ["clean in [transcribe]", "true or false"]),
        ('[transcribe]\nthreads = "many"', ["threads in [transcribe]", "wrong value"]),
        ("[transcribe]\nthreads = 1.5", ["threads in [transcribe]"]),
        ('[transcribe]\nlanguage = ["en", "ru"]', ["language in [transcribe]"]),
        ('[transcribe]\nchunking = "big"', ["chunking in [transcribe]"]),
        ('[transcribe]\nstart = "soon"', ["start in [transcribe]"]),
        ('[transcribe]\nformat = "pdf"', ["format is set in [transcribe]"]),
        ('[transcribe]\nlanguage = "Klingon"', ["language is set in [transcribe]"]),
        ("[transcribe]\nmax_lines = 0", ["max_lines is set in [transcribe]"]),
        ('[transcribe]\nhotwords = "gone.txt"', ["hotwords is set in [transcribe]"]),
        ("[transcribe]\nformat = srt", ["not valid TOML", "line 2"]),
    ],
)
def test_a_wrong_key_or_value_is_refused_with_the_file_and_the_key(configured, config, phrases):
    configured(config).refused(2, "config.toml", *phrases)
    assert configured(config, "transcribe", "a.wav", "--no-config").code == 0
    assert configured(config, "transcribe", "--help").code == 0
