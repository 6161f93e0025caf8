"""The options that several subcommands have, each declared once."""

import math
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from parakeet_cli import options
from parakeet_cli.output.style import FORMATS

INPUT, OUTPUT, TEXT, CUES, SPEAKERS = "Input", "Output", "Text", "Subtitles", "Speakers"
DECODING, MODEL, MESSAGES = "Decoding", "Model", "Messages"


def flag(panel: str, help: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **settings)


def seconds(text: str) -> float:
    """90, 1:30 or 0:01:30.5."""
    total = math.inf
    if re.fullmatch(r"((\d+:)?[0-5]?\d:|\d+:)[0-5]?\d(\.\d*)?|\d+\.?\d*|\.\d+", text):
        total = sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
    if total > 1e9:
        raise typer.BadParameter(f"{text!r} is not a time such as 90, 1:30 or 1:02:03")
    return total


Model = Annotated[
    str | None,
    flag(MODEL, "A name from `models list`, a folder, or owner/repo.", metavar="NAME", envvar="PARAKEET_MODEL"),
]
Precision = Annotated[options.Precision, flag(MODEL, "The weights: int8 is the faster and smaller.")]
Threads = Annotated[
    int | None, flag(MODEL, "Threads to use.", metavar="N", envvar="PARAKEET_THREADS", show_default="all usable cores")
]
Device = Annotated[options.Device, flag(MODEL, "Where the encoder runs. A GPU takes fp32.", envvar="PARAKEET_DEVICE")]

Chunking = Annotated[options.Chunking, flag(DECODING, "Cut windows at pauses, or on a fixed grid.")]
Center = Annotated[float, flag(DECODING, "A window's centre: at most this, or exactly if fixed.", metavar="SECONDS")]
Context = Annotated[float, flag(DECODING, "Heard on each side: at most this, or exactly if fixed.", metavar="SECONDS")]
NoRepair = Annotated[bool, flag(DECODING, "Do not listen again to sound that gave no words.", "--no-repair")]
Language = Annotated[
    str | None,
    flag(DECODING, "Hold the text to this language: fr, French, pt-BR or auto.", metavar="CODE", show_default="auto"),
]
Fast = Annotated[bool, flag(DECODING, "About a fifth faster, for a few more errors.", "--fast")]
HotwordFiles = Annotated[
    list[Path] | None, flag(DECODING, "Names and phrases to favour, one a line.", "--hotwords", metavar="FILE")
]
HotwordPhrases = Annotated[
    list[str] | None, flag(DECODING, "A name or phrase to favour. Repeatable.", "--hotword", metavar="PHRASE")
]
HotwordBoost = Annotated[float, flag(DECODING, "How strongly to favour them, from 0 to 5.", metavar="N")]
EouSilence = Annotated[
    float, flag(DECODING, "The pause that ends an utterance; less after a finished sentence.", metavar="SECONDS")
]

Eou = Annotated[bool, flag(OUTPUT, r"Mark the end of each utterance with \[EOU].", "--eou")]
Overwrite = Annotated[bool, flag(OUTPUT, "Replace output files that exist.", "--overwrite")]
MaxLineWidth = Annotated[int, flag(CUES, "Characters on a line.", metavar="N")]
MaxLines = Annotated[int, flag(CUES, "Lines in a cue.", metavar="N")]
MaxCueSeconds = Annotated[float, flag(CUES, "The longest that a cue is shown.", metavar="SECONDS")]
MaxCps = Annotated[float, flag(CUES, "The reading speed, in characters a second.", metavar="N")]
MinCueSeconds = Annotated[float, flag(CUES, "The shortest that a cue is shown, if there is room.", metavar="SECONDS")]

Formats = Annotated[
    list[str] | None,
    flag(
        OUTPUT,
        f"{', '.join(FORMATS)} or all. Several may be given.",
        "--format",
        "-f",
        metavar="NAME",
        show_default="txt",
    ),
]
Output = Annotated[
    str | None,
    flag(
        OUTPUT,
        "A file, whose extension picks the format, or a folder.",
        "--output",
        "-o",
        metavar="PATH",
        show_default="stdout",
    ),
]
SkipExisting = Annotated[bool, flag(OUTPUT, "Resume: leave finished outputs alone.", "--skip-existing")]
MarkGaps = Annotated[bool, flag(TEXT, r"Write \[inaudible] where speech gave no words.", "--mark-gaps")]
Clean = Annotated[bool, flag(TEXT, "Leave out fillers and stutters.", "--clean")]
Digits = Annotated[bool, flag(TEXT, "Write spoken numbers as figures.", "--digits")]

Speakers = Annotated[bool, flag(SPEAKERS, "Say who spoke.", "--speakers")]
MaxSpeakers = Annotated[int | None, flag(SPEAKERS, "Find at most this many.", metavar="N")]
Voices = Annotated[
    list[str] | None,
    flag(SPEAKERS, "Give this name to the voice in the clip. Repeatable.", "--voice", metavar="NAME=CLIP"),
]
SpeakerModel = Annotated[
    str | None, flag(SPEAKERS, "A local copy of the voice model.", metavar="FILE", envvar="PARAKEET_SPEAKER_MODEL")
]

Quiet = Annotated[bool, flag(MESSAGES, "Show only warnings and errors.", "--quiet", "-q")]
Verbose = Annotated[bool, flag(MESSAGES, "Show the set-up and timings too.", "--verbose", "-v")]
