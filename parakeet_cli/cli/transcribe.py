"""`parakeet transcribe`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.extras import require_extra
from parakeet_cli.cli.flags import INPUT, MODEL, flag
from parakeet_cli.options import ModelChoice, Options, Selection
from parakeet_cli.output.style import Style

EXAMPLES = (
    "parakeet transcribe talk.wav",
    "parakeet transcribe film.mkv -o film.srt",
    "parakeet transcribe lectures/ -f srt -o subs/ --skip-existing",
    "parakeet transcribe interview.mp3 --speakers -o interview.html",
    "ffmpeg -i talk.mkv -f wav - | parakeet transcribe -",
)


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
    formats: flags.Formats = None,
    output: flags.Output = None,
    overwrite: flags.Overwrite = False,
    skip_existing: flags.SkipExisting = False,
    eou: flags.Eou = False,
    mark_gaps: flags.MarkGaps = False,
    clean: flags.Clean = False,
    digits: flags.Digits = False,
    max_line_width: flags.MaxLineWidth = Style.max_line_width,
    max_lines: flags.MaxLines = Style.max_lines,
    max_cue_seconds: flags.MaxCueSeconds = Style.max_cue_seconds,
    min_cue_seconds: flags.MinCueSeconds = Style.min_cue_seconds,
    max_cps: flags.MaxCps = Style.max_cps,
    speakers: flags.Speakers = False,
    max_speakers: flags.MaxSpeakers = None,
    voices: flags.Voices = None,
    speaker_model: flags.SpeakerModel = None,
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
    cluster: Annotated[
        str | None,
        flag(MODEL, "Spread the files over a Dask cluster: its address, or a scheduler file.", metavar="ADDRESS"),
    ] = None,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
) -> int:
    """Turn recordings into text or subtitles."""
    from parakeet_cli.batch.find import find
    from parakeet_cli.batch.plan import name_outputs, still_to_do
    from parakeet_cli.batch.task import Settings
    from parakeet_cli.cli.batch import report, run_here, run_on_cluster

    console.set_verbosity(quiet, verbose)
    if cluster is not None:
        require_extra("cluster", "--cluster")
    options, choice, style = (
        settings.options_of(ctx.params),
        settings.choice_of(ctx.params),
        settings.style_of(ctx.params),
    )
    selection = Selection(track, start or 0.0, math.inf if end is None else end, channel, split_channels)
    named = name_outputs(paths, find(paths), settings.format_names(formats, options.has_speakers), output)
    options = replace(options, speakers=True) if "rttm" in named[0].outputs else options
    shared = Settings(options, selection, style, overwrite, skip_existing)
    tasks = still_to_do(named, shared, settings.files_read(ctx.params))
    results = run_here(tasks, choice, ctx.obj) if cluster is None else run_on_cluster(cluster, tasks, choice, ctx.obj)
    return report(results, skipped=len(named) - len(tasks))
