"""`parakeet dictate`."""

import logging
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings, signals
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import INPUT, OUTPUT
from parakeet_cli.dictation import control
from parakeet_cli.errors import OutputError, UsageError
from parakeet_cli.events import Transcript
from parakeet_cli.options import require_choice

EXAMPLES = ("parakeet dictate --type &", "parakeet dictate toggle", "parakeet dictate --key F9 --type --digits")
_SUBCOMMAND_HELP = "Control the running `parakeet dictate`: start, stop, toggle, cancel or quit."
_log = logging.getLogger(__name__)


@flags.taking(
    flags.TextFlags,
    flags.ReplacingFlags,
    flags.DecodingFlags,
    flags.GlossaryFlags,
    flags.ModelFlags,
    flags.MessageFlags,
    without=("mark_gaps", "eou_silence"),
)
def dictate(
    ctx: typer.Context,
    subcommand: Annotated[str | None, typer.Argument(metavar="[SUBCOMMAND]", help=_SUBCOMMAND_HELP)] = None,
    mic: Annotated[
        str | None, flag(INPUT, "The microphone's index, or part of its name.", metavar="NAME|INDEX")
    ] = None,
    key: Annotated[str | None, flag(INPUT, "Record while this key is held down, such as F9.", metavar="NAME")] = None,
    type_it: Annotated[bool, flag(OUTPUT, "Also type the text into the focused window.", "--type")] = False,
    copy: Annotated[bool, flag(OUTPUT, "Also put the text on the clipboard.", "--copy")] = False,
    **given: Any,
) -> None:
    """Keep the model loaded, and write what you say between start and stop."""
    if subcommand is not None:
        require_choice("the subcommand", subcommand, control.SUBCOMMANDS)
        raise UsageError(
            f"`parakeet dictate {subcommand}` takes no options; give them when you start `parakeet dictate`"
        )
    from parakeet_cli.audio.live.source import Source, open_devices
    from parakeet_cli.dictation import desktop
    from parakeet_cli.dictation.service import DictationService
    from parakeet_cli.engine.loading import load_engine, prepare_model
    from parakeet_cli.formats.write import render
    from parakeet_cli.transcript.losses import LossReport, warn_of_losses
    from parakeet_cli.transcript.replacements import Replacements, replaced_in

    console.set_verbosity(given["quiet"], given["verbose"])
    options = settings.options_of(given)
    replacements = Replacements(options.replacements, options.spoken_punctuation)
    options = replace(options, replacements={}, spoken_punctuation=False)  # they are applied to the whole dictation
    choice = settings.choice_of(given)
    style = settings.style_of(given, eou=False)
    outlets = [desktop.clipboard()] if copy else []
    typist = desktop.typist() if type_it else None

    def open_microphone() -> Source:
        with console.libraries_muted():
            return open_devices([mic])

    def deliver(transcript: Transcript) -> None:
        """Print the text first, so that it is never lost, and then copy or type it."""
        warn_of_losses(
            LossReport([*transcript.segments, *transcript.gaps, *transcript.overlaps]).probable(), "the dictation"
        )
        lines = str(render(replaced_in(transcript, replacements), "txt", style))
        paragraphs = [" ".join(part.split()) for part in f"\n{lines}".split("\n\n")]
        ends_with_break = replacements.ends_with_break(transcript.words)
        text = "\n\n".join([*paragraphs, ""] if ends_with_break else paragraphs)
        if not text:
            return _log.info("no words were recognised")
        console.write(" ".join(text.split()) + "\n")
        try:
            for outlet in outlets:
                outlet(text)
            if typist:
                typist(text if ends_with_break else f"{text} ")  # the next dictation goes on after it
        except OutputError as error:
            raise OutputError(f"{error}; the text is on the standard output of `parakeet dictate`") from None

    def ask(subcommand: str) -> None:
        if service:
            service.ask(subcommand)

    service: DictationService | None = None
    with control.only_one():
        open_microphone()  # so that a missing one is named now
        if key:
            desktop.watch_key(key, partial(ask, "start"), partial(ask, "stop"))
        prepared = prepare_model(choice, options, ctx.obj)
        with signals.dying_at_once():
            service = DictationService(load_engine(prepared, live=True), options, open_microphone, deliver)
        with control.listening() as listener, signals.finishing_with(partial(ask, "quit")):
            _log.info("ready; %s", f"hold {key} to dictate" if key else "`parakeet dictate toggle` starts and stops")
            reply = service.run(listener)
    reply(None)  # only now may another be started
