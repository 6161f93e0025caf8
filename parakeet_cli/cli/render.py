"""`parakeet render`."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import CUES, complete_languages
from parakeet_cli.errors import ExitCode, InputError, UsageError
from parakeet_cli.formats.style import CUE_LIMITS, SUBTITLES, Style
from parakeet_cli.options import Options

EXAMPLES = (
    "parakeet render talk.json -o talk.srt",
    "parakeet render talk.json --rename 'Speaker 1=Ana' --clean -o talk.html",
    "parakeet render talk.json --speakers --no-timestamps --title 'With Ana' -o talk.docx",
    "parakeet render saved/ -f srt,md -o out/",
    "parakeet render film.srt --check --preset netflix --video film.mkv",
    "parakeet render film.srt --video film.mkv -o film.subtitled.mkv",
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
    flags.FrameFlags,
    flags.VideoFlags,
    flags.MessageFlags,
    without=("eou", "verbose"),
)
def render(
    ctx: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help=_PATHS_HELP, readable=False)],
    check: Annotated[bool, flag(CUES, "Write nothing, and list the cues that break the limits.", "--check")] = False,
    language: Annotated[
        str | None,
        flag(CUES, "The language of the subtitles.", metavar="CODE", autocompletion=complete_languages),
    ] = None,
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
    from parakeet_cli.text.languages import NAMES, language_code
    from parakeet_cli.transcript.replacements import replacements_for

    console.set_verbosity(given["quiet"])
    style = settings.style_of(given)
    if check:
        if _source_of(ctx, "output") == "COMMANDLINE":
            raise UsageError("--check writes no file; leave out --output")
        return _check(paths, style, given)
    # A limit that is typed makes all the cues anew. One from the settings changes only the cues that break it.
    sources = {_source_of(ctx, name) for name in CUE_LIMITS}
    mends_cues = style.is_on_frames or "DEFAULT_MAP" in sources
    style = replace(style, keeps_cues="COMMANDLINE" not in sources, mends_cues=mends_cues)
    language_code(language, tuple(NAMES))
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
    shared = replace(shared, options=Options(language=language), video=settings.video_of(given, len(named)))
    tasks = still_to_do(named, shared, [*files, *settings.files_read(given)])
    speaker_options = None
    if options.has_speakers:
        speaker_options = replace(with_stored_voices(options), replacements={}, spoken_punctuation=False)
    results = render_tasks(tasks, listed, console.write, replacements, speaker_options)
    return report(results, skipped=len(named) - len(tasks), action="rendered")


def _source_of(ctx: typer.Context, name: str) -> str:
    source = ctx.get_parameter_source(name)
    return source.name if source else "DEFAULT"


def _check(paths: list[Path], style: Style, given: dict[str, Any]) -> int:
    """Print a line for each cue that breaks a limit. A file that cannot be read decides the status."""
    from parakeet_cli.batch.find import files_in
    from parakeet_cli.formats.read.subtitles import check_subtitles
    from parakeet_cli.formats.write.subtitles import timestamp
    from parakeet_cli.video.picture import picture_of

    files = [file for path in paths for file in (files_in(path, SUBTITLES) if os.path.isdir(path) else [path])]
    if other := next((file for file in files or paths if file.suffix.lower() not in SUBTITLES), None):
        raise UsageError(f"--check takes {', '.join(SUBTITLES)} files, and {other} is none; render it to one first")
    video = settings.video_of(given, len(files))
    picture = picture_of(video, with_shots=bool(style.shot_seconds)) if video else None
    style = replace(style, on_frames=True) if video else style
    if style.is_on_frames and not picture:
        _log.warning("there is no video, so shot changes%s are not checked", "" if style.fps else " and frames")
    status = ExitCode.OK
    for file in files:
        try:
            cues = check_subtitles(file, style, picture)
        except InputError as error:
            console.show_error(error)
            status = error.exit_code
            continue
        misfits = [cue for cue in cues if cue.faults]
        for number, start, faults in misfits:
            console.write(f"{console.printable(str(file))}\t{number}\t{timestamp(start, ',')}\t{'; '.join(faults)}\n")
        _log.info("%s: %d of %d cues break a limit", file, len(misfits), len(cues))
        status = status or (ExitCode.CUES if misfits else ExitCode.OK)
    return status
