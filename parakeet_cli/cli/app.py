"""The command and its subcommands."""

from typing import Annotated

import typer

from parakeet_cli.about import __version__
from parakeet_cli.cli import (
    align,
    bench,
    console,
    dictate,
    glossary,
    models,
    render,
    search,
    serve,
    stream_mic,
    transcribe,
    voices,
)
from parakeet_cli.cli.help import Command, Group, examples

app = typer.Typer(
    cls=Group,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        console.write(f"parakeet {__version__}\n")
        raise typer.Exit


@app.callback(epilog=examples(transcribe.EXAMPLES[0], stream_mic.EXAMPLES[0], bench.EXAMPLES[0]))
def parakeet(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Speech to text on a CPU or a GPU, with NVIDIA's Parakeet models."""


app.command(cls=Command, epilog=examples(*transcribe.EXAMPLES))(transcribe.transcribe)
app.command(cls=Command, epilog=examples(*stream_mic.EXAMPLES))(stream_mic.stream_mic)
app.command(cls=Command, epilog=examples(*dictate.EXAMPLES))(dictate.dictate)
app.command(cls=Command, epilog=examples(*align.EXAMPLES))(align.align)
app.command(cls=Command, epilog=examples(*render.EXAMPLES))(render.render)
app.command(cls=Command, epilog=examples(*search.EXAMPLES))(search.search)
app.command(cls=Command, epilog=examples(*serve.EXAMPLES))(serve.serve)
app.command(cls=Command, epilog=examples(*bench.EXAMPLES))(bench.bench)
app.add_typer(glossary.app, name="glossary")
app.add_typer(voices.app, name="voices")
app.add_typer(models.app, name="models")
