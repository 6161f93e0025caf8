"""`parakeet search`."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from parakeet_cli.cli import console, flags
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import INPUT, OUTPUT
from parakeet_cli.errors import ExitCode, InputError
from parakeet_cli.units import whole_clock

if TYPE_CHECKING:
    from parakeet_cli.archive.search import Found

EXAMPLES = (
    'parakeet search "chest pain" out/',
    'parakeet search "chest pain" out/ --speaker Ana --clips quotes/',
    "parakeet search ibuprofen out/ --fuzzy -f json",
)
_PATHS_HELP = "JSON transcripts, subtitles, or folders."
_NO_MATCH, _TROUBLE = ExitCode.INPUT, ExitCode.USAGE  # as grep has them
_log = logging.getLogger(__name__)


def search(
    phrase: Annotated[str, typer.Argument(metavar="PHRASE", help="The words to find. Case and accents do not matter.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help=_PATHS_HELP, readable=False, show_default="this folder")
    ] = None,
    fuzzy: Annotated[bool, flag(INPUT, "Also match words that are spelt a little differently.", "--fuzzy")] = False,
    speakers: Annotated[
        list[str] | None, flag(INPUT, "Search only what this speaker says. Repeatable.", "--speaker", metavar="NAME")
    ] = None,
    format: Annotated[
        Literal["txt", "json", "jsonl"], flag(OUTPUT, "txt, json or jsonl.", "--format", "-f", metavar="NAME")
    ] = "txt",
    clips: Annotated[
        Path | None, flag(OUTPUT, "Save the audio of each matching sentence here, as WAV.", metavar="FOLDER")
    ] = None,
    overwrite: Annotated[bool, flag(OUTPUT, "Replace output files that exist.", "--overwrite")] = False,
    quiet: flags.QuietFlag = False,
) -> int:
    """Find a word or phrase in saved transcripts and subtitles."""
    from parakeet_cli.archive.search import search as find

    console.set_verbosity(quiet)
    wanted = {name.casefold() for name in speakers or ()}
    cutter = None
    if clips:
        from parakeet_cli.archive.clips import Cutter

        cutter = Cutter(clips, paths or [Path()], overwrite)
    count, errors, others = 0, set(), set()
    for found in find(phrase, paths or [Path()], fuzzy):
        if isinstance(found, InputError):
            errors.add(str(found))
            console.show_error(found)
        elif wanted and wanted.isdisjoint([(found.speaker or "").casefold(), str(found.channel)]):
            others.add(found.speaker or "nobody who is named")
        else:
            clip = None
            try:
                clip = cutter.cut(found) if cutter else None
            except InputError as error:
                if str(error) not in errors:
                    errors.add(str(error))
                    console.show_error(error)
            console.write(_line(found) if format == "txt" else _record(found, clip, format, count))
            count += 1
    if format == "json":
        console.write("\n]\n" if count else "[]\n")
    if others and not count:
        _log.info("it is said only by %s", ", ".join(sorted(others)))
    return _TROUBLE if errors else ExitCode.OK if count else _NO_MATCH


def _line(found: "Found") -> str:
    speaker = found.speaker or (found.channel and f"Channel {found.channel}")
    label = f" {speaker}:" if speaker else ""
    return f"{console.printable(str(found.file))}: [{whole_clock(found.time)}]{label} {found.text}\n"


def _record(found: "Found", clip: Path | None, format: str, count: int) -> str:
    fields = found._asdict() | {"file": str(found.file)} | ({"clip": str(clip)} if clip else {})
    del fields["recording"]
    line = json.dumps(fields, ensure_ascii=False)
    return line + "\n" if format == "jsonl" else (",\n" if count else "[\n") + line
