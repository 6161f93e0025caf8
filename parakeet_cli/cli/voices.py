"""`parakeet voices`."""

import logging
import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags
from parakeet_cli.cli.help import Command, Group, examples
from parakeet_cli.errors import ExitCode, InputError, NoTranscriptError, OutputError
from parakeet_cli.options import Options, speaker_name

EXAMPLES = (
    "parakeet voices add Ana out/monday.json 'Speaker 2'",
    "parakeet voices add Bo bo.wav",
    "parakeet voices apply out/",
)
app = typer.Typer(cls=Group, epilog=examples(*EXAMPLES))
_log = logging.getLogger(__name__)


@app.callback(invoke_without_command=True)
def voices(context: typer.Context) -> None:
    """Store a person's voice once, so that `--speakers` names them from then on."""
    if not context.invoked_subcommand:
        list_voices()


@app.command(cls=Command)
@flags.taking(flags.SpeakerModelFlags, flags.MessageFlags, without=("verbose",))
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The person's name.")],
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="A JSON transcript, or a clip of that voice alone.", readable=False)
    ],
    speaker: Annotated[str | None, typer.Argument(metavar="SPEAKER", help="Their label in the transcript.")] = None,
    **given: Any,
) -> None:
    """Store a person's voice. Adding the same name again adds another sample."""
    from parakeet_cli.archive.voices import learn

    console.set_verbosity(given["quiet"])
    learn(speaker_name(name), source, speaker, _options(given))
    _log.info("%s is stored; `parakeet voices apply` names them in the transcripts that you have", speaker_name(name))


@app.command("list", cls=Command)
def list_voices() -> None:
    """Show the stored names."""
    from parakeet_cli.speakers.names import store_path, stored_voices

    counts = Counter(voice.name for voice in stored_voices())
    if counts:
        console.write_table(None, [[name, f"{count} sample{'s' * (count > 1)}"] for name, count in counts.items()])
    _log.info("%s voices are stored in %s", "the" if counts else "no", store_path())


@app.command(cls=Command)
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name from `voices list`.")],
    quiet: flags.QuietFlag = False,
) -> None:
    """Forget a person's voice. Transcripts keep the name."""
    from parakeet_cli.archive.voices import forget

    console.set_verbosity(quiet)
    forget(speaker_name(name))
    _log.info("removed %s", name)


@app.command(cls=Command)
@flags.taking(flags.SpeakerModelFlags, flags.MessageFlags, without=("verbose",))
def apply(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="JSON transcripts, or folders.", readable=False)],
    **given: Any,
) -> int:
    """Name the numbered speakers of saved transcripts, from their recordings."""
    from parakeet_cli.archive.voices import name_speakers
    from parakeet_cli.batch.find import files_in
    from parakeet_cli.engine.speakers import SpeakerModels, warn_of_unusable_voices
    from parakeet_cli.formats.style import JSON
    from parakeet_cli.system.atomic import remove_leftovers
    from parakeet_cli.system.parallel import usable_cores

    console.set_verbosity(given["quiet"])
    files = [file for path in paths for file in (files_in(path, JSON) if os.path.isdir(path) else [path])]
    if not files or any(file.suffix.lower() not in JSON for file in files):
        raise InputError(
            "`parakeet voices apply` changes JSON transcripts; make them with `transcribe --speakers -f json`"
        )
    if not (options := _options(given)).stored_voices:
        raise InputError("no voices are stored; run `parakeet voices add` first")
    model, known = SpeakerModels(usable_cores()).known(options)
    warn_of_unusable_voices(options)
    for folder in {file.parent for file in files}:
        remove_leftovers(folder)
    status, changed = ExitCode.OK, 0
    for done, file in enumerate(files):
        console.show_bar(file.name, done, len(files), f"{done} / {len(files)}")
        try:
            if names := name_speakers(file, model, known):
                _log.info("%s: %s", file, ", ".join(f"{old} is {new}" for old, new in names.items()))
                changed += 1
        except (InputError, OutputError) as error:
            if file in paths or not isinstance(error, NoTranscriptError):
                console.show_error(error)
                status = max(status, error.exit_code)
    _log.info("speakers were named in %d of %d files", changed, len(files))
    return status


def _options(given: dict[str, Any]) -> Options:
    from parakeet_cli.speakers.names import with_stored_voices

    return with_stored_voices(Options(speakers=True, speaker_model=given["speaker_model"]))
