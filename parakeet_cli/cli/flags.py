"""The groups of options that several commands share. `taking` adds them to a command."""

import inspect
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from parakeet_cli import options
from parakeet_cli.cli.help import (
    CUES,
    DECODING,
    INPUT,
    MESSAGES,
    MODEL,
    OUTPUT,
    SPEAKERS,
    TEXT,
    complete_formats,
    complete_languages,
    complete_models,
)
from parakeet_cli.formats.style import FORMATS, Style
from parakeet_cli.options import ModelChoice, Options
from parakeet_cli.units import from_clock

Function = TypeVar("Function", bound=Callable[..., Any])


def flag(panel: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


def taking(*groups: type, without: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Add the groups' options to a command, which receives them in its `**given`."""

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
    """Parse a time such as 90, 1:30 or 0:01:30.5."""
    total = math.inf
    if re.fullmatch(r"((\d+:)?[0-5]?\d:|\d+:)[0-5]?\d(\.\d*)?|\d+\.?\d*|\.\d+", text):
        total = from_clock(text)
    if total > 1e9:
        raise typer.BadParameter(f"{text!r} is not a time such as 90, 1:30 or 1:02:03")
    return total


PrecisionFlag = Annotated[
    options.Precision, flag(MODEL, "The precision of the weights. int8 is faster, and means fp16 on a GPU.")
]
QuietFlag = Annotated[bool, flag(MESSAGES, "Show only warnings and errors.", "--quiet", "-q")]
BackendFlag = Annotated[
    options.Backend | None, flag(MODEL, "The library that runs the model.", show_default="torch on a GPU, else onnx")
]
_FORMATS_HELP = f"{', '.join(FORMATS)} or all. Separate several with commas."
_OUTPUT_HELP = "Write to this file, whose extension picks the format, or into this folder."


class TrackFlags:
    track: Annotated[
        int | None,
        flag(
            INPUT, "Use this audio track, counted from 1.", metavar="N", min=1, show_default="the main one with sound"
        ),
    ] = None


class OutputFlags:
    formats: Annotated[
        list[str] | None,
        flag(
            OUTPUT, _FORMATS_HELP, "--format", "-f", metavar="NAME", show_default="txt", autocompletion=complete_formats
        ),
    ] = None
    output: Annotated[
        str | None, flag(OUTPUT, _OUTPUT_HELP, "--output", "-o", metavar="PATH", show_default="stdout")
    ] = None
    overwrite: Annotated[bool, flag(OUTPUT, "Replace output files that exist.", "--overwrite")] = False
    skip_existing: Annotated[bool, flag(OUTPUT, "Skip the inputs whose outputs are up to date.", "--skip-existing")] = (
        False
    )
    words: Annotated[bool, flag(OUTPUT, "Time each word in tsv, csv, textgrid, vtt and ass.", "--words")] = False
    eou: Annotated[bool, flag(OUTPUT, r"Mark the end of each utterance with \[EOU].", "--eou")] = False


class TextFlags:
    mark_gaps: Annotated[bool, flag(TEXT, r"Write \[inaudible] where speech gave no words.", "--mark-gaps")] = False
    clean: Annotated[bool, flag(TEXT, "Remove fillers and stutters.", "--clean")] = False
    digits: Annotated[bool, flag(TEXT, "Write spoken numbers as digits.", "--digits")] = False
    digits_from: Annotated[
        int | None, flag(TEXT, "Write numbers as digits from this one on, and spell out smaller ones.", metavar="N")
    ] = None


class DocumentFlags:
    title: Annotated[
        str | None, flag(OUTPUT, "The title of md, docx and html.", metavar="TEXT", show_default="the file's name")
    ] = None
    no_timestamps: Annotated[bool, flag(OUTPUT, "Leave the times out of md and docx.", "--no-timestamps")] = False


class ReplacingFlags:
    replace_pairs: Annotated[
        list[str] | None, flag(TEXT, "Replace a word or phrase. Repeatable.", "--replace", metavar="OLD=NEW")
    ] = None
    replacement_files: Annotated[
        list[Path] | None,
        flag(TEXT, "Read replacements from a file with OLD=NEW on each line.", "--replacements", metavar="FILE"),
    ] = None
    spoken_punctuation: Annotated[
        bool, flag(TEXT, 'Turn "comma" and "new paragraph" into punctuation.', "--spoken-punctuation")
    ] = False


class LineFlags:
    lines: Annotated[bool, flag(CUES, "Make one cue of each segment, or of each line of your text.", "--lines")] = False


class NameFlags:
    rename: Annotated[
        list[str] | None, flag(TEXT, "Rename a speaker, channel or track. Repeatable.", metavar="OLD=NEW")
    ] = None


class CueFlags:
    max_line_width: Annotated[int, flag(CUES, "The most characters on a line.", metavar="N")] = Style.max_line_width
    max_lines: Annotated[int, flag(CUES, "The most lines in a cue.", metavar="N")] = Style.max_lines
    max_cue_seconds: Annotated[float, flag(CUES, "The longest time that a cue is shown.", metavar="SECONDS")] = (
        Style.max_cue_seconds
    )
    min_cue_seconds: Annotated[
        float,
        flag(CUES, "The shortest time that a cue is shown, if there is room.", metavar="SECONDS", show_default="5/6"),
    ] = Style.min_cue_seconds
    max_cps: Annotated[float, flag(CUES, "The highest reading speed, in characters per second.", metavar="N")] = (
        Style.max_cps
    )
    max_wpm: Annotated[float | None, flag(CUES, "The highest reading speed, in words per minute.", metavar="N")] = None
    no_names: Annotated[
        bool, flag(OUTPUT, "Leave the speakers' names out of text, documents and subtitles.", "--no-names")
    ] = False


class FrameFlags:
    on_frames: Annotated[bool, flag(CUES, "Put the times of cues on the video's frames.", "--on-frames")] = False
    fps: Annotated[float | None, flag(CUES, "The frame rate to use if there is no video.", metavar="N")] = None
    close_gaps: Annotated[
        float, flag(CUES, "Close any gap between cues that is shorter than this to two frames.", metavar="SECONDS")
    ] = Style.close_gaps
    hold_seconds: Annotated[
        float, flag(CUES, "Show a cue this long after its last word, if there is room.", metavar="SECONDS")
    ] = Style.hold_seconds
    shot_seconds: Annotated[
        float, flag(CUES, "Start and end cues on a shot change, or at least this far from it.", metavar="SECONDS")
    ] = Style.shot_seconds


class VideoFlags:
    video: Annotated[
        Path | None,
        flag(CUES, "The video that the subtitles are for.", metavar="FILE", exists=True, dir_okay=False),
    ] = None


class SpeakerFlags:
    speakers: Annotated[bool, flag(SPEAKERS, "Label who is speaking (diarization).", "--speakers")] = False
    max_speakers: Annotated[int | None, flag(SPEAKERS, "Find at most this many speakers.", metavar="N")] = None
    num_speakers: Annotated[int | None, flag(SPEAKERS, "Find exactly this many speakers.", metavar="N")] = None
    voices: Annotated[
        list[str] | None,
        flag(SPEAKERS, "Name the speaker whose voice is in this clip. Repeatable.", "--voice", metavar="NAME=CLIP"),
    ] = None


class SpeakerModelFlags:
    speaker_model: Annotated[
        str | None,
        flag(SPEAKERS, "Use this local copy of the speaker model.", metavar="FILE", envvar="PARAKEET_SPEAKER_MODEL"),
    ] = None


class DecodingFlags:
    language: Annotated[
        str | None,
        flag(
            DECODING,
            "The spoken language, such as fr, French or pt-BR.",
            metavar="CODE",
            show_default="auto",
            autocompletion=complete_languages,
        ),
    ] = None
    hotword_files: Annotated[
        list[Path] | None,
        flag(DECODING, "Read hotwords from a file with one on each line.", "--hotwords", metavar="FILE"),
    ] = None
    hotword_phrases: Annotated[
        list[str] | None,
        flag(DECODING, "Favour this name or term, spelt as you want it. Repeatable.", "--hotword", metavar="PHRASE"),
    ] = None
    hotword_boost: Annotated[float, flag(DECODING, "How strongly to favour hotwords, from 0 to 5.", metavar="N")] = (
        Options.hotword_boost
    )
    eou_silence: Annotated[
        float, flag(DECODING, "Multiply the silence that ends an utterance by this.", metavar="N")
    ] = Options.eou_silence
    fast: Annotated[bool, flag(DECODING, "Transcribe faster, with a few more errors.", "--fast")] = False


class GlossaryFlags:
    glossary: Annotated[
        Path | None, flag(DECODING, "Use this glossary, and not your own.", metavar="FILE", readable=False)
    ] = None
    no_glossary: Annotated[bool, flag(DECODING, "Use no glossary.", "--no-glossary")] = False


class OptionalGlossaryFlags:
    glossary: Annotated[
        Path | None, flag(DECODING, "Use this glossary. Without this, none is used.", metavar="FILE", readable=False)
    ] = None


class WindowFlags:
    chunking: Annotated[
        options.Chunking, flag(DECODING, "Cut the audio into windows at pauses, or at fixed intervals.")
    ] = Options.chunking
    center: Annotated[
        float, flag(DECODING, "The longest center of a window. It is exact with fixed chunking.", metavar="SECONDS")
    ] = Options.center
    context: Annotated[
        float,
        flag(
            DECODING, "The most context on each side of a center. It is exact with fixed chunking.", metavar="SECONDS"
        ),
    ] = Options.context
    no_repair: Annotated[bool, flag(DECODING, "Do not retry missed or low-confidence speech.", "--no-repair")] = False


class ModelFlags:
    model: Annotated[
        str | None,
        flag(
            MODEL,
            "A name from `parakeet models list`, a folder, or a Hugging Face owner/repo.",
            metavar="NAME",
            autocompletion=complete_models,
            envvar="PARAKEET_MODEL",
        ),
    ] = None
    precision: PrecisionFlag = ModelChoice.precision
    threads: Annotated[
        int | None,
        flag(
            MODEL, "The number of CPU threads.", metavar="N", envvar="PARAKEET_THREADS", show_default="all usable cores"
        ),
    ] = None
    device: Annotated[options.DeviceName, flag(MODEL, "Where the model runs.", envvar="PARAKEET_DEVICE")] = (
        ModelChoice.device
    )
    backend: BackendFlag = None


class MessageFlags:
    quiet: QuietFlag = False
    verbose: Annotated[bool, flag(MESSAGES, "Also show how the model was loaded, and timings.", "--verbose", "-v")] = (
        False
    )
