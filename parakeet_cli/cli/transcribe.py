"""`parakeet transcribe`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.extras import require_extra
from parakeet_cli.cli.flags import INPUT, MODEL, flag
from parakeet_cli.options import Selection

EXAMPLES = (
    "parakeet transcribe talk.wav",
    "parakeet transcribe film.mkv -o film.srt",
    "parakeet transcribe lectures/ -f srt -o subs/ --skip-existing",
    "parakeet transcribe interview.mp3 --speakers -o interview.html",
    "ffmpeg -i talk.mkv -f wav - | parakeet transcribe -",
)


@flags.taking(
    flags.Outputs,
    flags.Text,
    flags.Cues,
    flags.Speakers,
    flags.VoiceModel,
    flags.Decoding,
    flags.Windows,
    flags.Model,
    flags.Messages,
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
    cluster: Annotated[
        str | None,
        flag(MODEL, "Spread the files over a Dask cluster: its address, or a scheduler file.", metavar="ADDRESS"),
    ] = None,
    **given: Any,
) -> int:
    """Turn recordings into text or subtitles."""
    from parakeet_cli.batch.find import find
    from parakeet_cli.batch.plan import name_outputs, still_to_do
    from parakeet_cli.batch.task import Settings
    from parakeet_cli.cli.batch import report, run_here, run_on_cluster

    console.set_verbosity(given["quiet"], given.get("verbose", False))
    if cluster is not None:
        require_extra("cluster", "--cluster")
    options, choice, style = (
        settings.options_of(given),
        settings.choice_of(given),
        settings.style_of(given),
    )
    selection = Selection(track, start or 0.0, math.inf if end is None else end, channel, split_channels)
    named = name_outputs(
        paths, find(paths), settings.format_names(given["formats"], options.has_speakers), given["output"]
    )
    options = replace(options, speakers=True) if "rttm" in named[0].outputs else options
    shared = Settings(options, selection, style, given["overwrite"], given["skip_existing"])
    tasks = still_to_do(named, shared, settings.files_read(given))
    results = run_here(tasks, choice, ctx.obj) if cluster is None else run_on_cluster(cluster, tasks, choice, ctx.obj)
    return report(results, skipped=len(named) - len(tasks))
