"""HTML: one page that plays the recording beside its words, and needs no network."""

import os
from html import escape
from importlib.resources import files
from pathlib import Path, PurePath
from string import Template
from urllib.parse import quote

from parakeet_cli.events import Event, Gap, Segment, Transcript, Word
from parakeet_cli.output.paragraphs import ParagraphWriter, name_of
from parakeet_cli.output.style import GAP_MARK
from parakeet_cli.units import whole_clock

_DOUBTFUL = 0.7  # of confidence: ordinary words are over 0.9, and misheard ones gather under this
_COLOURS = 8  # in page.css
_VIDEOS = (".mp4", ".m4v", ".mkv", ".mov", ".webm", ".ogv")
_GAP_CAUSES = {
    "no-words": "sound without words",
    "damaged": "the file is damaged here",
    "dropped": "no audio was recorded",
    "language": "a language that the model does not know",
}


class HtmlWriter(ParagraphWriter):
    def _begin(self) -> None:
        super()._begin()
        self._paragraphs: list[list[Segment]] = []
        self._gaps: list[Gap] = []
        self._colours: dict[str, int] = {}

    def write(self, event: Event) -> None:
        if isinstance(event, Gap):
            self._gaps.append(event)
        super().write(event)

    def _paragraph(self, segments: list[Segment]) -> None:
        self._paragraphs.append(segments)

    def close(self, duration: float) -> None:
        super().close(duration)
        segments = tuple(segment for paragraph in self._paragraphs for segment in paragraph)
        gaps, sections = sorted(self._gaps, key=lambda gap: gap.start, reverse=True), []
        for paragraph in self._paragraphs:
            while gaps and gaps[-1].start <= paragraph[0].start:
                sections.append(_gap_section(gaps.pop()))
            sections.append(self._section(paragraph, gaps))
        sections += map(_gap_section, reversed(gaps))
        file, assets = PurePath(self._info.file or "Transcript"), files(__name__)
        page = Template((assets / "page.html").read_text("utf-8")).substitute(
            language=escape(Transcript(segments, (), duration, "").language or ""),
            title=escape(file.name),
            player="video" if file.suffix.lower() in _VIDEOS else "audio",
            link=escape(self._link()),
            sections="\n".join(sections) or "<p>No speech was found.</p>",
            style=(assets / "page.css").read_text("utf-8"),
            script=(assets / "page.js").read_text("utf-8"),
        )
        self._sink(page)

    def _section(self, paragraph: list[Segment], gaps: list[Gap]) -> str:
        """Takes the gaps that lie among its words off the end of `gaps`."""
        spans = []
        for word in (word for segment in paragraph for word in segment.words):
            while gaps and gaps[-1].start < word.start:
                spans.append(_gap(gaps.pop()))
            spans.append(_word(word))
        head, colour = _time(paragraph[0].start), ""
        if name := name_of(paragraph[0]):
            head += f" <b>{escape(name)}</b>"
            colour = f' class="speaker-{self._colours.setdefault(name, len(self._colours) % _COLOURS)}"'
        language = f' lang="{escape(paragraph[0].language)}"' if paragraph[0].language else ""
        return f"<section{colour}><h2>{head}</h2>\n<p{language}>{' '.join(spans)}</p></section>"

    def _link(self) -> str:
        """Relative, so that the page and its recording can be moved together."""
        if (media := self._info.media or self._info.file) in (None, "standard input"):
            return ""
        try:
            relative = os.path.relpath(str(media), self._info.folder or ".")
        except ValueError:  # they are on different drives
            return Path(str(media)).absolute().as_uri()
        return quote(os.fsencode(PurePath(relative).as_posix()))


def _time(seconds: float) -> str:
    return (
        f'<button data-from="{seconds}" aria-label="Play from {whole_clock(seconds)}">{whole_clock(seconds)}</button>'
    )


def _word(word: Word) -> str:
    doubt = f' class="doubtful" title="{word.confidence:.0%} sure"' if word.confidence < _DOUBTFUL else ""
    return f'<span data-start="{word.start}" data-end="{word.end}"{doubt}>{escape(word.text)}</span>'


def _gap(gap: Gap) -> str:
    text, cause = GAP_MARK if gap.speech else "[sound]", _GAP_CAUSES[gap.reason]
    return f'<span data-start="{gap.start}" data-end="{gap.end}" class="gap" title="{cause}">{text}</span>'


def _gap_section(gap: Gap) -> str:
    return f"<section><h2>{_time(gap.start)}</h2>\n<p>{_gap(gap)}</p></section>"
