"""`parakeet render`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings

EXAMPLES = (
    "parakeet render talk.json -o talk.srt",
    "parakeet render talk.json --rename 'Speaker 1=Ana' --clean -o talk.html",
    "parakeet render saved/ -f srt,md -o out/",
)
_PATHS_HELP = "JSON or JSON-lines transcripts, subtitles, folders, or - for standard input."
_log = logging.getLogger(__name__)


@flags.taking(
    flags.OutputFlags,
    flags.TextFlags,
    flags.NameFlags,
    flags.ReplacingFlags,
    flags.LineFlags,
    flags.CueFlags,
    flags.MessageFlags,
    without=("eou", "verbose"),
)
def render(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help=_PATHS_HELP, readable=False)],
    **given: Any,
) -> int:
    """Convert saved transcripts or subtitles to other formats, without transcribing again."""
    from parakeet_cli.batch.find import find_transcripts
    from parakeet_cli.batch.naming import name_outputs
    from parakeet_cli.batch.plan import still_to_do
    from parakeet_cli.batch.rendering import list_saved, render_tasks, without_pointless
    from parakeet_cli.batch.task import Settings
    from parakeet_cli.cli.batch import report
    from parakeet_cli.outputs.records import TRANSCRIPT
    from parakeet_cli.transcript.replacements import replacements_for

    console.set_verbosity(given["quiet"])
    style = settings.style_of(given)
    names = settings.format_names(given["formats"], speakers=True)
    options = settings.options_of(given)
    replacements = replacements_for(options.replacements, options.spoken_punctuation)
    files = find_transcripts(paths)
    listed = list_saved(files)
    speakers = {speaker for saved in listed.values() for speaker in saved.speakers | saved.channels}
    for unknown in sorted(style.rename.keys() - speakers):
        _log.warning(
            "--rename: nobody is called %r; the speakers are: %s", unknown, ", ".join(sorted(speakers)) or "none"
        )
    named = name_outputs(paths, list(listed), names, given["output"])
    named = [replace(task, role=TRANSCRIPT, saved_json=listed[task.source].path) for task in named]
    if len(names) > 1:
        named = [without_pointless(task, listed[task.source]) for task in named]
    tasks = still_to_do(
        named, Settings(style=style, overwrite=given["overwrite"], skip_existing=given["skip_existing"]), files
    )
    return report(
        render_tasks(tasks, listed, console.write, replacements), skipped=len(named) - len(tasks), action="rendered"
    )
