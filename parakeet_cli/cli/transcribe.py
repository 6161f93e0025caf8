"""`parakeet transcribe`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from parakeet_cli.cli import console, flags
from parakeet_cli.cli.flags import INPUT, OUTPUT, flag
from parakeet_cli.options import ModelChoice, Options, Selection
from parakeet_cli.output.style import Style

EXAMPLES = (
    "parakeet transcribe talk.wav",
    "parakeet transcribe film.mkv -o film.srt",
    "parakeet transcribe lectures/ -f srt -o subs/ --skip-existing",
    "ffmpeg -i talk.mkv -f wav - | parakeet transcribe -",
)
_FORMAT_HELP = "txt, srt, vtt, tsv, json or jsonl. Repeatable."
_OUTPUT_HELP = "A file, whose extension picks the format, or a folder."


def transcribe(
    ctx: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Audio or video files, folders, or - for standard input.", readable=False),
    ],
    track: Annotated[int, flag(INPUT, "The audio track, from 1.", metavar="N", min=1)] = 1,
    start: Annotated[
        float | None, flag(INPUT, "Begin here: 90, 1:30 or 1:02:03.", metavar="TIME", parser=flags.seconds)
    ] = None,
    end: Annotated[float | None, flag(INPUT, "Stop here.", metavar="TIME", parser=flags.seconds)] = None,
    channel: Annotated[int | None, flag(INPUT, "Hear only this channel, from 1.", metavar="N", min=1)] = None,
    split_channels: Annotated[
        bool, flag(INPUT, "Transcribe each channel apart, with labels.", "--split-channels")
    ] = False,
    formats: Annotated[
        list[str] | None, flag(OUTPUT, _FORMAT_HELP, "--format", "-f", metavar="NAME", show_default="txt")
    ] = None,
    output: Annotated[
        str | None, flag(OUTPUT, _OUTPUT_HELP, "--output", "-o", metavar="PATH", show_default="stdout")
    ] = None,
    overwrite: flags.Overwrite = False,
    skip_existing: Annotated[bool, flag(OUTPUT, "Resume: leave finished outputs alone.", "--skip-existing")] = False,
    eou: flags.Eou = False,
    max_line_width: flags.MaxLineWidth = Style.max_line_width,
    max_lines: flags.MaxLines = Style.max_lines,
    max_cue_seconds: flags.MaxCueSeconds = Style.max_cue_seconds,
    language: flags.Language = None,
    hotword_files: flags.HotwordFiles = None,
    hotword_phrases: flags.HotwordPhrases = None,
    hotword_boost: flags.HotwordBoost = Options.hotword_boost,
    eou_silence: flags.EouSilence = Options.eou_silence,
    chunking: flags.Chunking = Options.chunking,
    center: flags.Center = Options.center,
    context: flags.Context = Options.context,
    no_repair: flags.NoRepair = False,
    fast: flags.Fast = False,
    model: flags.Model = None,
    precision: flags.Precision = ModelChoice.precision,
    threads: flags.Threads = None,
    device: flags.Device = ModelChoice.device,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
) -> int:
    """Turn recordings into text or subtitles."""
    from parakeet_cli.batch.find import find
    from parakeet_cli.batch.plan import name_outputs, still_to_do
    from parakeet_cli.batch.task import Settings
    from parakeet_cli.cli.batch import report, run_here

    console.set_verbosity(quiet, verbose)
    options = Options(
        chunking=chunking,
        center=center,
        context=context,
        repair=not no_repair,
        eou=eou,
        eou_silence=eou_silence,
        language=language,
        hotwords=flags.hotwords(hotword_files, hotword_phrases),
        hotword_boost=hotword_boost,
        fast=fast,
    )
    choice = ModelChoice(model, precision, threads, device)
    selection = Selection(track, start or 0.0, math.inf if end is None else end, channel, split_channels)
    style = Style(max_line_width, max_lines, max_cue_seconds)
    named = name_outputs(paths, find(paths), [flags.format_name(name) for name in formats or []], output)
    tasks = still_to_do(named, Settings(options, selection, style, overwrite, skip_existing), hotword_files or [])
    return report(run_here(tasks, choice, ctx.obj), skipped=len(named) - len(tasks))
