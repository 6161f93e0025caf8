"""`parakeet transcribe`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import INPUT, MODEL
from parakeet_cli.cli.settings import require_extra
from parakeet_cli.errors import UsageError

EXAMPLES = (
    "parakeet transcribe talk.wav",
    "parakeet transcribe film.mkv -o film.srt",
    "parakeet transcribe film.mkv --preset netflix -o film.subtitled.mkv",
    "parakeet transcribe lectures/ -f srt -o subs/ --skip-existing",
    "parakeet transcribe inbox/ --watch --speakers -f json -o out/",
    "parakeet transcribe interview.mp3 --speakers -o interview.html",
    "parakeet transcribe --conversation agent.flac caller.flac -o call.md",
    "ffmpeg -i talk.mkv -f wav - | parakeet transcribe -",
)


@flags.taking(
    flags.TrackFlags,
    flags.OutputFlags,
    flags.TextFlags,
    flags.NameFlags,
    flags.DocumentFlags,
    flags.CueFlags,
    flags.FrameFlags,
    flags.SpeakerFlags,
    flags.ReplacingFlags,
    flags.SpeakerModelFlags,
    flags.DecodingFlags,
    flags.GlossaryFlags,
    flags.WindowFlags,
    flags.ModelFlags,
    flags.MessageFlags,
)
def transcribe(
    ctx: typer.Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Audio or video files, folders, or - for standard input.", readable=False),
    ],
    start: Annotated[
        float | None,
        flag(INPUT, "Start at this time, such as 90, 1:30 or 1:02:03.", metavar="TIME", parser=flags.seconds),
    ] = None,
    end: Annotated[float | None, flag(INPUT, "Stop at this time.", metavar="TIME", parser=flags.seconds)] = None,
    channel: Annotated[int | None, flag(INPUT, "Use only this channel, counted from 1.", metavar="N", min=1)] = None,
    split_channels: Annotated[
        bool, flag(INPUT, "Transcribe each channel separately, and label it.", "--split-channels")
    ] = False,
    split_tracks: Annotated[bool, flag(INPUT, "Treat each audio track as one speaker.", "--split-tracks")] = False,
    conversation: Annotated[
        bool, flag(INPUT, "Treat the inputs as one conversation, with one file for each speaker.", "--conversation")
    ] = False,
    watch: Annotated[
        bool, flag(INPUT, "Keep running, and transcribe new files as they appear in the folders.", "--watch")
    ] = False,
    cluster: Annotated[
        str | None,
        flag(MODEL, "Run on the Dask cluster with this address or scheduler file.", metavar="ADDRESS"),
    ] = None,
    **given: Any,
) -> int:
    """Transcribe recordings into text or subtitles."""
    from parakeet_cli.audio.decode.track import MAX_CHANNELS
    from parakeet_cli.batch.find import find
    from parakeet_cli.batch.task import Settings
    from parakeet_cli.cli.batch import Batch, report

    console.set_verbosity(given["quiet"], given["verbose"])
    if cluster is not None:
        require_extra("cluster", "--cluster")
    options = settings.options_of(given)
    choice = settings.choice_of(given)
    style = settings.style_of(given)
    selection = settings.selection_of(ctx.params)
    has_sides = conversation or split_tracks
    formats = settings.format_names(given["formats"], options.has_speakers or has_sides)
    shared = Settings(options, selection, style, given["overwrite"], given["skip_existing"])
    batch = Batch(paths, formats, given["output"], shared, settings.files_read(given), choice, ctx.obj)
    if watch:
        if conversation or cluster is not None or not all(map(os.path.isdir, paths)):
            raise UsageError(
                "--watch follows folders on this machine; give only folders, and no --conversation or --cluster"
            )
        batch.watch()
    recordings = find(paths)
    if conversation and (split_channels or split_tracks or not 2 <= len(recordings) <= MAX_CHANNELS):
        raise UsageError(
            f"`conversation` takes 2 to {MAX_CHANNELS} files, one for each person, and splits none of them"
        )
    named = batch.named(recordings[:1], recordings[1:]) if conversation else batch.named(recordings)
    tasks = batch.planned(named)
    return report(batch.results(tasks, cluster), skipped=len(named) - len(tasks))
