"""`parakeet render`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.formats.style import CUE_LIMITS

EXAMPLES = (
    "parakeet render talk.json -o talk.srt",
    "parakeet render talk.json --rename 'Speaker 1=Ana' --clean -o talk.html",
    "parakeet render talk.json --speakers --no-timestamps --title 'With Ana' -o talk.docx",
    "parakeet render saved/ -f srt,md -o out/",
)
_PATHS_HELP = "JSON or JSON-lines transcripts, subtitles, folders, or - for standard input."
_log = logging.getLogger(__name__)


@flags.taking(
    flags.OutputFlags,
    flags.TextFlags,
    flags.NameFlags,
    flags.DocumentFlags,
    flags.SpeakerFlags,
    flags.SpeakerModelFlags,
    flags.ReplacingFlags,
    flags.LineFlags,
    flags.CueFlags,
    flags.MessageFlags,
    without=("eou", "verbose"),
)
def render(
    ctx: typer.Context,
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
    from parakeet_cli.speakers.names import with_stored_voices
    from parakeet_cli.transcript.replacements import replacements_for

    console.set_verbosity(given["quiet"])
    has_limit = any(ctx.get_parameter_source(name).name != "DEFAULT" for name in CUE_LIMITS)  # type: ignore[union-attr]
    style = replace(settings.style_of(given), keeps_cues=not has_limit)
    names = settings.format_names(given["formats"], speakers=True)
    options = settings.options_of(given)
    replacements = replacements_for(options.replacements, options.spoken_punctuation)
    files = find_transcripts(paths)
    listed = list_saved(files)
    speakers = {speaker for saved in listed.values() for speaker in saved.speakers | saved.channels}
    for unknown in [] if options.has_speakers else sorted(style.rename.keys() - speakers):
        _log.warning(
            "--rename: nobody is called %r; the speakers are: %s", unknown, ", ".join(sorted(speakers)) or "none"
        )
    named = name_outputs(paths, list(listed), names, given["output"])
    named = [replace(task, role=TRANSCRIPT, saved_json=listed[task.source].path) for task in named]
    if len(names) > 1:
        named = [without_pointless(task, listed[task.source], options.has_speakers) for task in named]
    shared = Settings(style=style, overwrite=given["overwrite"], skip_existing=given["skip_existing"])
    tasks = still_to_do(named, shared, [*files, *settings.files_read(given)])
    speaker_options = None
    if options.has_speakers:
        speaker_options = replace(with_stored_voices(options), replacements={}, spoken_punctuation=False)
    results = render_tasks(tasks, listed, console.write, replacements, speaker_options)
    return report(results, skipped=len(named) - len(tasks), action="rendered")
