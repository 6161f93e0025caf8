"""`parakeet models`."""

import logging
from typing import Annotated

import typer

from parakeet_cli.cli import console, flags
from parakeet_cli.cli.console import write_table
from parakeet_cli.cli.help import Command, Group, complete_models
from parakeet_cli.errors import ModelError
from parakeet_cli.options import ModelChoice
from parakeet_cli.system.caches import cache_home

app = typer.Typer(cls=Group)
_log = logging.getLogger(__name__)


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    """List, download, verify and remove models."""
    if not context.invoked_subcommand:
        list_models()


@app.command("list", cls=Command)
def list_models() -> None:
    """Show the models, and which are in the cache."""
    from parakeet_cli.models.store import cache
    from parakeet_cli.models.store.registry import default_name, entries

    known, stored = entries(), cache.stored()
    rows = []
    for name in [*known, *(name for name in stored if name not in known)]:
        sizes = [
            f"{folder.name.partition('-')[0]} {sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.0f} MB"
            for folder in stored.get(name, [])
        ]
        about, licence = "", ""
        if entry := known.get(name):
            about = (
                entry.about
                + (" (default)" if name == default_name() else "")
                + (" (untested)" if not entry.tested else "")
            )
            licence = entry.licence
        rows.append([name, ", ".join(sizes) or "no", licence, about])
    write_table(["name", "cached", "licence", "about"], rows)
    _log.info("the cache is in %s", cache_home())


@app.command(cls=Command)
def pull(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME",
            help="A name from `parakeet models list`, a folder, or owner/repo.",
            autocompletion=complete_models,
            envvar="PARAKEET_MODEL",
            show_default="the default model",
        ),
    ] = None,
    precision: flags.PrecisionFlag = ModelChoice.precision,
    backend: flags.BackendFlag = None,
    quiet: flags.QuietFlag = False,
) -> None:
    """Download and build a model now, for use without a network."""
    from parakeet_cli.engine.loading import prepare_model
    from parakeet_cli.models.store.prepare import prepare_speaker_model
    from parakeet_cli.models.store.registry import speaker_model_entry

    console.set_verbosity(quiet)
    if name in (speaker_model_entry().name, speaker_model_entry().repo):
        _log.info("%s is ready in %s", name, prepare_speaker_model(None).parent)
        return
    prepared = prepare_model(ModelChoice(name, precision, backend=backend))
    _log.info("%s is ready in %s", prepared.name, prepared.source)


@app.command(cls=Command)
def remove(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name from `models list`.")],
    quiet: flags.QuietFlag = False,
) -> None:
    """Delete a model from the cache. Your own folders are left alone."""
    from parakeet_cli.models.store import cache
    from parakeet_cli.models.store.prepare import cache_name
    from parakeet_cli.models.store.registry import resolve

    console.set_verbosity(quiet)
    if not cache.remove(name if name in cache.stored() else cache_name(resolve(name))):
        raise ModelError(f"{name} is not in the cache; `parakeet models list` shows what is")
    _log.info("removed %s", name)


@app.command(cls=Command)
def verify(quiet: flags.QuietFlag = False) -> None:
    """Check every file in the cache against its checksum."""
    from parakeet_cli.models.store import cache
    from parakeet_cli.models.store.registry import entries

    console.set_verbosity(quiet)
    variants = [(name, folder) for name, folders in cache.stored().items() for folder in folders]
    damaged = [(name, folder) for name, folder in variants if not cache.is_ready(folder, None, verify=True)]
    for name, folder in damaged:
        cache.mark_damaged(name, folder)
    if damaged:
        names = sorted({name for name, _ in damaged})
        fix = f"`parakeet models pull {names[0]}` or its next use" if names[0] in entries() else "its next use"
        raise ModelError(f"the files of {', '.join(names)} are damaged; {fix} makes it again")
    _log.info("%d model(s) in %s are intact", len(variants), cache_home())
