"""`parakeet align`."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings, signals

EXAMPLES = (
    "parakeet align talk.mp3 script.txt -o talk.srt",
    "parakeet align film.mkv late.srt -o film.srt",
    "parakeet align talk.json corrected.docx -o new.json",
    "parakeet align recordings/ texts/ -f srt -o subs/",
)
_RECORDING_HELP = "An audio or video file, its saved JSON transcript, or a folder of them."
_TEXT_HELP = "A txt, md or docx text, SRT, VTT or ASS subtitles, or a folder of them."


@flags.taking(
    flags.TrackFlags,
    flags.OutputFlags,
    flags.NameFlags,
    flags.DocumentFlags,
    flags.CueFlags,
    flags.FrameFlags,
    flags.VideoFlags,
    flags.LineFlags,
    flags.DecodingFlags,
    flags.ModelFlags,
    flags.MessageFlags,
    without=("eou", "eou_silence"),
)
def align(
    ctx: typer.Context,
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help=_RECORDING_HELP, readable=False)],
    text: Annotated[Path, typer.Argument(metavar="TEXT", help=_TEXT_HELP, readable=False)],
    **given: Any,
) -> int:
    """Give your own text the times of a recording, or retime subtitles that are out of sync."""
    from parakeet_cli.align import Transcribed, transcribed_with_frames
    from parakeet_cli.audio.recording import open_recording
    from parakeet_cli.batch.aligning import align_tasks, pair_up
    from parakeet_cli.batch.naming import name_outputs
    from parakeet_cli.batch.plan import still_to_do
    from parakeet_cli.batch.task import Settings, Task
    from parakeet_cli.cli.batch import report, show_progress
    from parakeet_cli.engine.loading import Engine, load_engine, prepare_model
    from parakeet_cli.formats.style import SUBTITLE_FORMATS
    from parakeet_cli.outputs.records import ALIGNED

    console.set_verbosity(given["quiet"], given["verbose"])
    options = settings.options_of(given)
    choice = settings.choice_of(given)
    selection = settings.selection_of(ctx.params)
    pairs = pair_up(recording, text)
    formats = settings.format_names(given["formats"], speakers=False)
    defaults = {source: SUBTITLE_FORMATS.get(own.suffix.lower(), "txt") for source, own in pairs.items()}
    named = name_outputs([recording], list(pairs), formats, given["output"], defaults)
    named = [replace(task, others=(pairs[task.source],), role=ALIGNED) for task in named]
    shared = Settings(options, selection, settings.style_of(given), given["overwrite"], given["skip_existing"])
    shared = replace(shared, video=settings.video_of(given, len(named)))
    tasks = still_to_do(named, shared, settings.files_read(given))

    @cache
    def engine() -> Engine:
        prepared = prepare_model(choice, options, ctx.obj)
        with signals.dying_at_once():
            return load_engine(prepared)

    def transcribe(task: Task, keep_frames: bool) -> AbstractContextManager[Transcribed]:
        opened = open_recording(task.source, selection)  # before the model is fetched
        progress = partial(show_progress, tasks, 0, [own.source for own in tasks].index(task.source))
        return transcribed_with_frames(engine(), options, lambda: opened, progress, keep_frames)

    return report(align_tasks(tasks, transcribe, console.write), skipped=len(named) - len(tasks), action="aligned")
