"""`parakeet stream-mic`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.flags import INPUT, OUTPUT, flag
from parakeet_cli.errors import UsageError
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.output.style import Style

EXAMPLES = (
    "parakeet stream-mic --eou",
    "text=$(parakeet stream-mic --once)",
    "parakeet stream-mic -o meeting.srt --save-audio meeting.wav",
    "arecord -f S16_LE -r 16000 -t raw | parakeet stream-mic --eou --input -",
)
_INPUT_HELP = "A file to play at real pace, or - for raw 16-bit PCM on standard input."
_FORMAT_HELP = "txt, srt, vtt, tsv, jsonl, md or rttm."
_OUTPUT_HELP = "A file, whose extension picks the format."


def stream_mic(
    ctx: typer.Context,
    list_devices: Annotated[bool, flag(INPUT, "List the microphones and exit.", "--list-devices")] = False,
    mic: Annotated[str | None, flag(INPUT, "A microphone's index, or part of its name.", metavar="NAME|INDEX")] = None,
    source: Annotated[Path | None, flag(INPUT, _INPUT_HELP, "--input", metavar="FILE", readable=False)] = None,
    rate: Annotated[int, flag(INPUT, "The sample rate of raw PCM.", metavar="HZ", min=1000, max=768_000)] = 16_000,
    channels: Annotated[int, flag(INPUT, "The channels of raw PCM.", metavar="N", min=1, max=64)] = 1,
    format: Annotated[
        str | None, flag(OUTPUT, _FORMAT_HELP, "--format", "-f", metavar="NAME", show_default="txt")
    ] = None,
    output: Annotated[
        Path | None, flag(OUTPUT, _OUTPUT_HELP, "--output", "-o", metavar="PATH", show_default="stdout", readable=False)
    ] = None,
    save_audio: Annotated[
        Path | None, flag(OUTPUT, "Keep what was heard, as WAV.", metavar="FILE", readable=False)
    ] = None,
    overwrite: flags.Overwrite = False,
    eou: flags.Eou = False,
    once: Annotated[bool, flag(OUTPUT, "Exit after the first utterance.", "--once")] = False,
    mark_gaps: flags.MarkGaps = False,
    clean: flags.Clean = False,
    digits: flags.Digits = False,
    max_line_width: flags.MaxLineWidth = Style.max_line_width,
    max_lines: flags.MaxLines = Style.max_lines,
    max_cue_seconds: flags.MaxCueSeconds = Style.max_cue_seconds,
    min_cue_seconds: flags.MinCueSeconds = Style.min_cue_seconds,
    max_cps: flags.MaxCps = Style.max_cps,
    speakers: flags.Speakers = False,
    max_speakers: flags.MaxSpeakers = None,
    voices: flags.Voices = None,
    speaker_model: flags.SpeakerModel = None,
    language: flags.Language = None,
    hotword_files: flags.HotwordFiles = None,
    hotword_phrases: flags.HotwordPhrases = None,
    hotword_boost: flags.HotwordBoost = Options.hotword_boost,
    eou_silence: flags.EouSilence = Options.eou_silence,
    center: flags.Center = Options.center,
    context: flags.Context = Options.context,
    no_repair: flags.NoRepair = False,
    fast: flags.Fast = False,
    model: flags.Model = None,
    precision: flags.Precision = ModelChoice.precision,
    threads: flags.Threads = None,
    device: flags.Device = ModelChoice.device,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
) -> None:
    """Print live speech, an utterance on each line."""
    from parakeet_cli.audio.live.source import open_source
    from parakeet_cli.batch.plan import plan_live
    from parakeet_cli.cli.live import LivePlan, run_plan
    from parakeet_cli.engine.loading import prepare_model

    console.set_verbosity(quiet, verbose)
    if list_devices:
        from parakeet_cli.audio.live.microphone import microphones

        with console.libraries_muted():
            names = [console.printable(found.name) for found in microphones()]
        console.write("".join(f"{index}\t{name}\n" for index, name in enumerate(names)))
        return
    if mic is not None and source:
        raise UsageError("give --mic or --input, not both")
    options, choice = settings.options_of(ctx.params), settings.choice_of(ctx.params)
    style = settings.style_of(ctx.params, eou)
    if len(names := settings.format_names([format] if format else [], speakers)) > 1:
        raise UsageError("live text takes one format; use --format jsonl, and then `parakeet render` for the others")
    inputs = [*settings.files_read(ctx.params), *([source] if source else [])]
    kind, output = plan_live(names[0] if names else None, output, save_audio, inputs, overwrite)
    options = replace(options, speakers=True) if kind == "rttm" else options
    with console.libraries_muted():
        opened = open_source(source, mic, rate, channels)
    run_plan(LivePlan(opened, kind, output, save_audio, once), prepare_model(choice, options, ctx.obj), options, style)
