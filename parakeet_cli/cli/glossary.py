"""`parakeet glossary`."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings, signals
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import DECODING, Command, Group, examples
from parakeet_cli.errors import UsageError
from parakeet_cli.options import Options
from parakeet_cli.text.glossary import Term, load_glossary, own_glossary_path

if TYPE_CHECKING:
    from parakeet_cli.engine.loading import Engine

EXAMPLES = (
    "parakeet glossary learn talk.mp3 corrected.docx",
    "parakeet glossary learn corrected.json",
    "parakeet glossary add Siobhan --sounds-like shivawn",
    "parakeet glossary add Servadac servadac.wav --glossary team.json",
)
_FILES_HELP = "A recording and its corrected text, or only a corrected JSON transcript, which names its recording."
_ONLY_LANGUAGE = tuple(name for name in flags.DecodingFlags.__annotations__ if name != "language")
FileFlag = Annotated[Path | None, flag(DECODING, "Use this glossary, and not your own.", "--glossary", metavar="FILE")]
app = typer.Typer(cls=Group, epilog=examples(*EXAMPLES))
_log = logging.getLogger(__name__)


@app.callback(invoke_without_command=True)
def glossary(context: typer.Context) -> None:
    """Correct a name or a term once, so that it is right from then on."""
    if not context.invoked_subcommand:
        list_terms()


@app.command(cls=Command)
@flags.taking(flags.TrackFlags, flags.DecodingFlags, flags.ModelFlags, flags.MessageFlags, without=_ONLY_LANGUAGE)
def learn(
    ctx: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="[RECORDING] CORRECTED", help=_FILES_HELP, readable=False)],
    glossary: FileFlag = None,
    **given: Any,
) -> None:
    """Learn the names and rare terms that a corrected text has, and the model had wrong."""
    from parakeet_cli.archive.glossary import add_terms, terms_corrected
    from parakeet_cli.formats.style import MEDIA

    def show_progress(done: float, duration: float | None) -> None:
        console.show_bar(files[0].name, done, duration, "")

    console.set_verbosity(given["quiet"], given["verbose"])
    if len(files) > 2 or files[-1].suffix[1:].lower() in MEDIA:
        raise UsageError("give the recording first, and then its corrected text")
    recording = files[0] if len(files) == 2 else None
    options = Options(language=given["language"])
    load = _loader(ctx, glossary, options, given)
    found = terms_corrected(load, recording, files[-1], settings.selection_of(given), options, show_progress)
    learnt = add_terms(glossary, found)
    console.clear_status()
    console.write("".join(map(_line_of, learnt)))
    advice = "; `parakeet glossary remove` takes one out" if learnt else ", since no name or rare term was corrected"
    _log.info("%d term(s) learnt%s", len(learnt), advice)


@app.command(cls=Command)
@flags.taking(flags.DecodingFlags, flags.ModelFlags, flags.MessageFlags, without=_ONLY_LANGUAGE)
def add(
    ctx: typer.Context,
    term: Annotated[str, typer.Argument(metavar="TERM", help="The name or term, spelt as you want it.")],
    clip: Annotated[
        Path | None, typer.Argument(metavar="CLIP", help="A recording of the term being said.", readable=False)
    ] = None,
    sounds_like: Annotated[
        list[str] | None, flag(DECODING, "Write the term wherever the model writes this. Repeatable.", metavar="TEXT")
    ] = None,
    glossary: FileFlag = None,
    **given: Any,
) -> None:
    """Add a name or a term. Adding it again adds to what is known of it."""
    from parakeet_cli.archive.glossary import add_terms, checked_spelling, term_from_clip

    console.set_verbosity(given["quiet"], given["verbose"])
    text, spellings = checked_spelling(term), tuple(map(checked_spelling, sounds_like or ()))
    options = Options(language=given["language"])
    new = term_from_clip(_loader(ctx, glossary, options, given), text, clip, options) if clip else Term(text)
    add_terms(glossary, [new._replace(sounds_like=spellings)])
    _log.info("%s is in %s", text, glossary or "your glossary")


@app.command("list", cls=Command)
def list_terms(glossary: FileFlag = None) -> None:
    """Show each term, and the spellings that stand for it."""
    terms = load_glossary(glossary or True).terms
    console.write("".join(map(_line_of, sorted(terms, key=lambda term: term.text.casefold()))))
    _log.info("%d term(s) in %s", len(terms), glossary or own_glossary_path())


@app.command(cls=Command)
def remove(
    terms: Annotated[list[str], typer.Argument(metavar="TERM", help="Terms from `glossary list`.")],
    glossary: FileFlag = None,
    quiet: flags.QuietFlag = False,
) -> None:
    """Forget terms. Transcripts keep them."""
    from parakeet_cli.archive.glossary import remove_terms

    console.set_verbosity(quiet)
    remove_terms(glossary, terms)
    _log.info("removed %s", ", ".join(terms))


def _line_of(term: Term) -> str:
    return f"{term.text}\t{', '.join([*term.sounds_like, *term.misheard_as])}".rstrip() + "\n"


def _loader(ctx: typer.Context, file: Path | None, options: Options, given: dict[str, Any]) -> "Callable[[], Engine]":
    """Return a function that loads the model. A glossary that cannot be read is refused now, before any work."""
    from parakeet_cli.engine.loading import load_engine, prepare_model

    if file is None or file.exists():
        load_glossary(file or True)

    @cache
    def load() -> "Engine":
        prepared = prepare_model(settings.choice_of(given), options, ctx.obj)
        with signals.dying_at_once():
            return load_engine(prepared)

    return load
