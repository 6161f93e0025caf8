"""`parakeet bench`."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.about import EXAMPLE
from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.console import write_table
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import OUTPUT
from parakeet_cli.errors import ExitCode, ParakeetError, UsageError
from parakeet_cli.options import require_range

EXAMPLES = (
    "parakeet bench",
    "parakeet bench data/manifest.jsonl --max-wer 5",
    "parakeet bench LibriSpeech/test-clean --compare chunking=pauses,fixed",
    "parakeet bench turns/manifest.jsonl --live --json",
)
_MEASURE = "Measuring"
_PATHS_HELP = "Audio files, a NeMo manifest.jsonl, a LibriSpeech folder, or a folder with a .txt beside each recording."
_COMPARE_HELP = "Compare values of chunking, precision, threads, repair, fast, model, backend or device."
_log = logging.getLogger(__name__)


@flags.taking(
    flags.SpeakerFlags,
    flags.SpeakerModelFlags,
    flags.DecodingFlags,
    flags.OptionalGlossaryFlags,
    flags.WindowFlags,
    flags.ModelFlags,
    flags.MessageFlags,
    without=("voices",),
)
def bench(
    ctx: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help=_PATHS_HELP, show_default="the example recording", readable=False),
    ] = None,
    compare: Annotated[str | None, flag(_MEASURE, _COMPARE_HELP, metavar="NAME=A,B")] = None,
    live: Annotated[
        bool, flag(_MEASURE, "Play the audio in real time, and measure the delay of the EOU markers.", "--live")
    ] = False,
    max_wer: Annotated[
        float | None, flag(_MEASURE, "Exit with status 6 if the word error rate is above this.", metavar="PERCENT")
    ] = None,
    as_json: Annotated[bool, flag(OUTPUT, "Write the figures as JSON.", "--json")] = False,
    **given: Any,
) -> None:
    """Measure speed, memory and accuracy on this machine."""
    from parakeet_cli.bench.dataset import read_dataset
    from parakeet_cli.bench.measure import measure, measure_apart, variants
    from parakeet_cli.bench.report import Figures, figures, tables
    from parakeet_cli.engine.loading import prepare_model

    console.set_verbosity(given["quiet"], given["verbose"])
    options = settings.options_of(given)
    items = read_dataset(paths or [EXAMPLE])
    options = replace(options, speakers=True) if any(item.turns is not None for item in items) else options
    runs = variants(compare, settings.choice_of(given), options)
    if max_wer is not None:
        require_range("--max-wer", max_wer, 0, 1000)
        if all(item.text is None for item in items):
            raise UsageError("--max-wer needs references; put a .txt beside each recording")
    if live and any(item.turn_ends is None and item.turns is None for item in items):
        raise UsageError("--live needs a manifest with turn_ends or rttm_filepath on every line")
    if live and any(run.options.chunking == "fixed" for run in runs):
        raise UsageError("live speech is always cut at pauses; leave out fixed chunking")
    results: list[Figures] = []
    for run, prepared in [(run, prepare_model(run.choice, run.options, ctx.obj)) for run in runs]:
        if compare:
            _log.info("measuring %s", run.label)
            measured = measure_apart(items, prepared, run.options, live)
        else:
            measured = measure(items, prepared, run.options, live, _show_progress)
        results.append({"label": run.label} | figures(items, measured, given["language"]))
    console.clear_status()
    if as_json:
        console.write(json.dumps({"runs": results} if compare else results[0], ensure_ascii=False, indent=2) + "\n")
    else:
        for index, (header, rows) in enumerate(tables(results)):
            console.write("\n" if index else "")
            write_table(header, rows)
    if max_wer is not None and (worst := max(result["wer"] for result in results)) > max_wer:
        raise ParakeetError(f"the WER is {worst:g}%, over --max-wer {max_wer:g}", ExitCode.WER)


def _show_progress(done: float, total: float) -> None:
    console.show_bar("measuring", done, total, f"{min(done / max(total, 1), 1):.0%}")
