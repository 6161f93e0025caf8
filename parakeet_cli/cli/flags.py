"""Declaring commands: the look of `--help`, and the groups of flags that several have, which `taking` adds."""

import inspect
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

from parakeet_cli import options
from parakeet_cli.formats.style import FORMATS, Style
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.units import from_clock

INPUT, OUTPUT, TEXT, CUES, SPEAKERS = "Input", "Output", "Text", "Subtitles", "Speakers"
DECODING, MODEL, MESSAGES = "Decoding", "Model", "Messages"
Function = TypeVar("Function", bound=Callable[..., Any])


def flag(panel: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


def taking(*groups: type, without: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """The command gets these flags in its `**given`."""

    def extend(command: Function) -> Function:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(group, name), annotation=kind)
            for group in groups
            for name, kind in inspect.get_annotations(group).items()
            if name not in without
        ]
        vars(command)["__signature__"] = inspect.Signature([*own, *shared])
        return command

    return extend


def seconds(text: str) -> float:
    """90, 1:30 or 0:01:30.5."""
    total = math.inf
    if re.fullmatch(r"((\d+:)?[0-5]?\d:|\d+:)[0-5]?\d(\.\d*)?|\d+\.?\d*|\.\d+", text):
        total = from_clock(text)
    if total > 1e9:
        raise typer.BadParameter(f"{text!r} is not a time such as 90, 1:30 or 1:02:03")
    return total


PrecisionFlag = Annotated[options.Precision, flag(MODEL, "The weights: int8 is the faster, and means fp16 on a GPU.")]
QuietFlag = Annotated[bool, flag(MESSAGES, "Show only warnings and errors.", "--quiet", "-q")]
BackendFlag = Annotated[
    options.Backend | None, flag(MODEL, "What runs the model.", show_default="torch on a GPU, else onnx")
]
_FORMATS_HELP = f"{', '.join(FORMATS)} or all. Several may be given."
_OUTPUT_HELP = "A file, whose extension picks the format, or a folder."


class TrackFlags:
    track: Annotated[
        int | None, flag(INPUT, "The audio track, from 1.", metavar="N", min=1, show_default="the main one with sound")
    ] = None


class OutputFlags:
    formats: Annotated[
        list[str] | None, flag(OUTPUT, _FORMATS_HELP, "--format", "-f", metavar="NAME", show_default="txt")
    ] = None
    output: Annotated[
        str | None, flag(OUTPUT, _OUTPUT_HELP, "--output", "-o", metavar="PATH", show_default="stdout")
    ] = None
    overwrite: Annotated[bool, flag(OUTPUT, "Replace output files that exist.", "--overwrite")] = False
    skip_existing: Annotated[bool, flag(OUTPUT, "Resume: leave finished outputs alone.", "--skip-existing")] = False
    words: Annotated[bool, flag(OUTPUT, "A row for each word in tables; each word lit in vtt and ass.", "--words")] = (
        False
    )
    eou: Annotated[bool, flag(OUTPUT, r"Mark the end of each utterance with \[EOU].", "--eou")] = False


class TextFlags:
    mark_gaps: Annotated[bool, flag(TEXT, r"Write \[inaudible] where speech gave no words.", "--mark-gaps")] = False
    clean: Annotated[bool, flag(TEXT, "Leave out fillers and stutters.", "--clean")] = False
    digits: Annotated[bool, flag(TEXT, "Write spoken numbers as figures.", "--digits")] = False


class ReplacingFlags:
    replace_pairs: Annotated[
        list[str] | None, flag(TEXT, "Write a word or phrase another way. Repeatable.", "--replace", metavar="OLD=NEW")
    ] = None
    replacement_files: Annotated[
        list[Path] | None, flag(TEXT, "Replacements, an OLD=NEW on each line.", "--replacements", metavar="FILE")
    ] = None
    spoken_punctuation: Annotated[
        bool, flag(TEXT, 'Turn "comma" and "new paragraph" into what they name.', "--spoken-punctuation")
    ] = False


class LineFlags:
    lines: Annotated[bool, flag(CUES, "Make each line of a text, or each segment, one cue.", "--lines")] = False


class NameFlags:
    rename: Annotated[
        list[str] | None, flag(TEXT, "Name a speaker, channel or track. Repeatable.", metavar="OLD=NEW")
    ] = None


class CueFlags:
    max_line_width: Annotated[int, flag(CUES, "Characters on a line.", metavar="N")] = Style.max_line_width
    max_lines: Annotated[int, flag(CUES, "Lines in a cue.", metavar="N")] = Style.max_lines
    max_cue_seconds: Annotated[float, flag(CUES, "The longest that a cue is shown.", metavar="SECONDS")] = (
        Style.max_cue_seconds
    )
    min_cue_seconds: Annotated[
        float, flag(CUES, "The shortest that a cue is shown, if there is room.", metavar="SECONDS")
    ] = Style.min_cue_seconds
    max_cps: Annotated[float, flag(CUES, "The reading speed, in characters a second.", metavar="N")] = Style.max_cps
    no_names: Annotated[bool, flag(CUES, "Leave the speakers' names out.", "--no-names")] = False


class SpeakerFlags:
    speakers: Annotated[bool, flag(SPEAKERS, "Say who spoke.", "--speakers")] = False
    max_speakers: Annotated[int | None, flag(SPEAKERS, "Find at most this many.", metavar="N")] = None
    num_speakers: Annotated[int | None, flag(SPEAKERS, "Find exactly this many.", metavar="N")] = None
    voices: Annotated[
        list[str] | None,
        flag(SPEAKERS, "Give this name to the voice in the clip. Repeatable.", "--voice", metavar="NAME=CLIP"),
    ] = None


class VoiceModelFlags:
    speaker_model: Annotated[
        str | None, flag(SPEAKERS, "A local copy of the voice model.", metavar="FILE", envvar="PARAKEET_SPEAKER_MODEL")
    ] = None


class DecodingFlags:
    language: Annotated[
        str | None,
        flag(
            DECODING, "Hold the text to this language: fr, French, pt-BR or auto.", metavar="CODE", show_default="auto"
        ),
    ] = None
    hotword_files: Annotated[
        list[Path] | None, flag(DECODING, "Names and phrases to favour, one a line.", "--hotwords", metavar="FILE")
    ] = None
    hotword_phrases: Annotated[
        list[str] | None, flag(DECODING, "A name or phrase to favour. Repeatable.", "--hotword", metavar="PHRASE")
    ] = None
    hotword_boost: Annotated[float, flag(DECODING, "How strongly to favour them, from 0 to 5.", metavar="N")] = (
        Options.hotword_boost
    )
    eou_silence: Annotated[
        float, flag(DECODING, "Scale the waits for the end of an utterance by this.", metavar="N")
    ] = Options.eou_silence
    fast: Annotated[bool, flag(DECODING, "Take the speech faster, for a few more errors.", "--fast")] = False


class WindowFlags:
    chunking: Annotated[options.Chunking, flag(DECODING, "Cut windows at pauses, or on a fixed grid.")] = (
        Options.chunking
    )
    center: Annotated[
        float, flag(DECODING, "A window's centre: at most this, or exactly if fixed.", metavar="SECONDS")
    ] = Options.center
    context: Annotated[
        float, flag(DECODING, "Heard on each side: at most this, or exactly if fixed.", metavar="SECONDS")
    ] = Options.context
    no_repair: Annotated[bool, flag(DECODING, "Do not listen again to sound that gave no words.", "--no-repair")] = (
        False
    )


class ModelFlags:
    model: Annotated[
        str | None,
        flag(MODEL, "A name from `models list`, a folder, or owner/repo.", metavar="NAME", envvar="PARAKEET_MODEL"),
    ] = None
    precision: PrecisionFlag = ModelChoice.precision
    threads: Annotated[
        int | None,
        flag(MODEL, "Threads to use.", metavar="N", envvar="PARAKEET_THREADS", show_default="all usable cores"),
    ] = None
    device: Annotated[options.DeviceName, flag(MODEL, "Where the model runs.", envvar="PARAKEET_DEVICE")] = (
        ModelChoice.device
    )
    backend: BackendFlag = None


class MessageFlags:
    quiet: QuietFlag = False
    verbose: Annotated[bool, flag(MESSAGES, "Show the set-up and timings too.", "--verbose", "-v")] = False


def examples(*commands: str) -> str:
    return "Examples:\n\n" + "\n".join(f"  {command}" for command in commands)


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer shows `<bool>` beside a flag, as if it took a value, and Python's types beside arguments."""
    for parameter in parameters:
        if parameter.param_type_name == "argument" or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))
