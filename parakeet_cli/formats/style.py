"""The file formats, their extensions, and the settings that shape their text."""

from dataclasses import dataclass
from typing import Literal, get_args

from parakeet_cli.audio.decode.track import HEADERLESS_EXTENSIONS
from parakeet_cli.errors import UsageError
from parakeet_cli.options import MAX_FPS, MIN_FPS, Tidying, require_range

Format = Literal[
    "txt", "srt", "vtt", "tsv", "json", "jsonl", "md", "html", "rttm", "docx", "csv", "textgrid", "ass", "ttml"
]  # fmt: skip
FORMATS: tuple[str, ...] = get_args(Format)
WHOLE_FORMATS = ("json", "html", "docx", "textgrid", "ass", "ttml")  # not valid until they end
VIDEO_FORMATS = ("mkv", "mp4")  # a copy of the video, with the subtitles as a track
# Those that are read, by extension.
SUBTITLE_FORMATS = {".srt": "srt", ".vtt": "vtt", ".ass": "ass", ".ssa": "ass", ".ttml": "ttml", ".dfxp": "ttml"}
EOU_MARK = " [EOU]"
GAP_MARK, OVERLAP_MARK = "[inaudible]", "[crosstalk]"

MEDIA = frozenset(
    """3g2 3ga 3gp 3gpp aa3 aac ac3 adts aif aifc aiff amr ape asf au avi awb bw64 bwf caf dff divx dsf dss dts dv dvf
    eac3 ec3 f4a f4b f4v flac flv gsm m2t m2ts m4a m4b m4r m4v mka mkv mov mp1 mp2 mp3 mp4 mpa mpc mpeg mpg mpga msv mts
    mxf nut oga ogg ogm ogv ogx oma opus qcp qt qta ra rf64 rm rmvb shn snd sph spx tak tod ts tta vob voc vro w64 wav
    wave weba webm wma wmv wtv wv""".split()  # noqa: SIM905
).union(HEADERLESS_EXTENSIONS)
JSON = (".json", ".jsonl")
SUBTITLES = tuple(SUBTITLE_FORMATS)
CUE_LIMITS = ("max_line_width", "max_lines", "max_cue_seconds", "max_cps", "max_wpm", "min_cue_seconds")


@dataclass(frozen=True, kw_only=True)
class Style(Tidying):
    """How the text is written. Each field but the last three is the command-line option of the same name."""

    max_line_width: int = 42
    max_lines: int = 2
    max_cue_seconds: float = 7.0
    max_cps: float = 20.0
    max_wpm: float | None = None
    min_cue_seconds: float = 5 / 6
    on_frames: bool = False
    fps: float | None = None
    close_gaps: float = 0.0
    hold_seconds: float = 0.0
    shot_seconds: float = 0.0
    mark_gaps: bool = False
    words: bool = False
    lines: bool = False
    no_names: bool = False
    no_timestamps: bool = False
    title: str | None = None
    eou: bool = True  # whether to mark the ends of utterances
    keeps_cues: bool = False  # whether cues that were read from subtitles stay as they are
    mends_cues: bool = False  # whether those are still retimed, and made anew if they break a limit

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("`max_line_width`", self.max_line_width, 10, 1000)
        require_range("`max_lines`", self.max_lines, 1, 10)
        require_range("`max_cue_seconds`", self.max_cue_seconds, 1, 600)
        require_range("`max_cps`", self.max_cps, 1, 1000)
        require_range("`min_cue_seconds`", self.min_cue_seconds, 0, self.max_cue_seconds)
        require_range("`max_wpm`", 180 if self.max_wpm is None else self.max_wpm, 10, 1000)
        require_range("`fps`", MIN_FPS if self.fps is None else self.fps, MIN_FPS, MAX_FPS)
        for name in ("close_gaps", "hold_seconds", "shot_seconds"):
            require_range(f"`{name}`", getattr(self, name), 0, 2)
        if not isinstance(self.title, str | None):
            raise UsageError(f"`title` must be a text, not {self.title!r:.40}")

    @property
    def is_on_frames(self) -> bool:
        """Return True if cues are to be timed in frames, which each of these options needs."""
        return bool(self.on_frames or self.fps or self.close_gaps or self.hold_seconds or self.shot_seconds)

    @property
    def names_channels(self) -> bool:
        return any(old.isdecimal() for old in self.rename)
