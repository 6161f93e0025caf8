"""`parakeet stream-mic`."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli.cli import console, flags, settings
from parakeet_cli.cli.flags import flag
from parakeet_cli.cli.help import INPUT, OUTPUT, complete_live_formats
from parakeet_cli.errors import UsageError

EXAMPLES = (
    "parakeet stream-mic --eou",
    "text=$(parakeet stream-mic --once)",
    "parakeet stream-mic --system-audio -o call.md --save-audio call.wav",
    "arecord -f S16_LE -r 16000 -t raw | parakeet stream-mic --eou --input -",
)
_INPUT_HELP = "Play this file in real time, or give - to read WAV or raw 16-bit PCM from standard input."
_MIC_HELP = "The microphone's index, or part of its name. Repeat it for one microphone per speaker."
_FORMAT_HELP = "txt, srt, vtt, tsv, csv, jsonl, md or rttm."
_OUTPUT_HELP = "Write to this file, whose extension picks the format."


@flags.taking(
    flags.OutputFlags,
    flags.TextFlags,
    flags.NameFlags,
    flags.DocumentFlags,
    flags.CueFlags,
    flags.SpeakerFlags,
    flags.ReplacingFlags,
    flags.SpeakerModelFlags,
    flags.DecodingFlags,
    flags.GlossaryFlags,
    flags.WindowFlags,
    flags.ModelFlags,
    flags.MessageFlags,
    without=("formats", "output", "skip_existing", "chunking"),
)
def stream_mic(
    ctx: typer.Context,
    list_devices: Annotated[bool, flag(INPUT, "List the microphones and exit.", "--list-devices")] = False,
    mic: Annotated[list[str] | None, flag(INPUT, _MIC_HELP, metavar="NAME|INDEX")] = None,
    system_audio: Annotated[
        bool, flag(INPUT, "Also transcribe what the computer plays, such as a call.", "--system-audio")
    ] = False,
    source: Annotated[Path | None, flag(INPUT, _INPUT_HELP, "--input", metavar="FILE", readable=False)] = None,
    rate: Annotated[int, flag(INPUT, "The sample rate of raw PCM.", metavar="HZ", min=1000, max=768_000)] = 16_000,
    channels: Annotated[int, flag(INPUT, "The number of channels of raw PCM.", metavar="N", min=1, max=64)] = 1,
    split_channels: Annotated[
        bool, flag(INPUT, "Transcribe each channel separately, and label it.", "--split-channels")
    ] = False,
    format: Annotated[
        str | None,
        flag(
            OUTPUT,
            _FORMAT_HELP,
            "--format",
            "-f",
            metavar="NAME",
            show_default="txt",
            autocompletion=complete_live_formats,
        ),
    ] = None,
    output: Annotated[
        Path | None, flag(OUTPUT, _OUTPUT_HELP, "--output", "-o", metavar="PATH", show_default="stdout", readable=False)
    ] = None,
    save_audio: Annotated[
        Path | None, flag(OUTPUT, "Also save the audio in this WAV file.", metavar="FILE", readable=False)
    ] = None,
    once: Annotated[bool, flag(OUTPUT, "Exit after the first utterance.", "--once")] = False,
    **given: Any,
) -> None:
    """Transcribe live speech, and print each utterance on a line."""
    from parakeet_cli.audio.live.source import open_devices, open_input
    from parakeet_cli.cli.live import LivePlan, plan_live, run_plan
    from parakeet_cli.engine.loading import prepare_model
    from parakeet_cli.speakers.names import with_stored_voices

    console.set_verbosity(given["quiet"], given["verbose"])
    if list_devices:
        from parakeet_cli.audio.live.microphone import microphones

        with console.libraries_muted():
            names = [console.printable(found.name) for found in microphones()]
        console.write("".join(f"{index}\t{name}\n" for index, name in enumerate(names)))
        return
    if (mic or system_audio) and source:
        raise UsageError(f"give {'--mic' if mic else '--system-audio'} or --input, not both")
    if split_channels and not source:
        raise UsageError("--split-channels separates the channels of --input; for devices, give --mic once for each")
    has_sides = split_channels or system_audio or len(mic or ()) > 1
    if once and has_sides:
        raise UsageError("--once takes one side's utterance; leave it out, or give one source")
    options = settings.options_of(given)
    choice = settings.choice_of(given)
    style = settings.style_of(given, given["eou"])
    if len(names := settings.format_names([format] if format else [], given["speakers"])) > 1:
        raise UsageError("live text takes one format; use --format jsonl, and then `parakeet render` for the others")
    inputs = [*settings.files_read(given), *([source] if source else [])]
    kind, output = plan_live(names[0] if names else None, output, save_audio, inputs, given["overwrite"])
    options = (
        replace(options, speakers=True) if kind == "rttm" and not (system_audio or style.names_channels) else options
    )
    options = with_stored_voices(options)
    with console.libraries_muted() if not source else nullcontext():
        opened = (
            open_input(source, rate, channels, split_channels) if source else open_devices(mic or [None], system_audio)
        )
    plan = LivePlan(opened, kind, output, save_audio, given["overwrite"], once, is_device=not source)
    run_plan(plan, prepare_model(choice, options, ctx.obj), options, style)
