"""`parakeet align`."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings

EXAMPLES = (
    "parakeet align talk.mp3 script.txt -o talk.srt",
    "parakeet align film.mkv late.srt -o film.srt",
    "parakeet align talk.json corrected.docx -o new.json",
    "parakeet align recordings/ texts/ -f srt -o subs/",
)
_RECORDING_HELP = "Audio or video, its saved JSON transcript, or a folder of them."
_TEXT_HELP = "A txt, md or docx text, SRT, VTT or ASS subtitles, or a folder of them."


@flags.taking(
    flags.Tracks,
    flags.Outputs,
    flags.Names,
    flags.Cues,
    flags.Lines,
    flags.Decoding,
    flags.Model,
    flags.Messages,
    without=("eou", "eou_silence"),
)
def align(
    ctx: typer.Context,
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help=_RECORDING_HELP, readable=False)],
    text: Annotated[Path, typer.Argument(metavar="TEXT", help=_TEXT_HELP, readable=False)],
    **given: Any,
) -> int:
    """Put your own text, or subtitles that are out of step, on a recording's clock."""
    from parakeet_cli.audio.recording import open_recording
    from parakeet_cli.batch.aligning import align_tasks, pair_up
    from parakeet_cli.batch.plan import name_outputs, still_to_do
    from parakeet_cli.batch.task import Settings, Task
    from parakeet_cli.cli import loading
    from parakeet_cli.cli.batch import report, show_progress
    from parakeet_cli.engine.aligning import Heard, hearing
    from parakeet_cli.engine.loading import prepare_model
    from parakeet_cli.output.reading.subtitles import EXTENSIONS

    console.set_verbosity(given["quiet"], given["verbose"])
    options, choice, selection = settings.options_of(given), settings.choice_of(given), settings.selection_of(ctx)
    pairs, formats = pair_up(recording, text), settings.format_names(given["formats"], speakers=False)
    defaults = {source: EXTENSIONS.get(own.suffix.lower(), "txt") for source, own in pairs.items()}
    named = name_outputs([recording], list(pairs), formats, given["output"], defaults)
    named = [replace(task, others=(pairs[task.source],)) for task in named]
    shared = Settings(options, selection, settings.style_of(given), given["overwrite"], given["skip_existing"])
    tasks = still_to_do(named, shared, settings.files_read(given))
    engine = cache(lambda: loading.load(prepare_model(choice, options, ctx.obj)))

    def hear(task: Task, keep_frames: bool) -> AbstractContextManager[Heard]:
        def progress(reached: float, duration: float | None) -> None:
            show_progress(tasks, index, 0, duration, reached)

        opened, index = open_recording(task.source, selection), tasks.index(task)  # before the model is fetched
        return hearing(engine(), options, lambda: opened, progress, keep_frames)

    return report(align_tasks(tasks, hear, console.write), skipped=len(named) - len(tasks), verb="aligned")
