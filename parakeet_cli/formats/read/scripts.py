"""A user's own text, as txt, Markdown or docx: its words, paragraphs and speakers."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from parakeet_cli.errors import InputError, reason
from parakeet_cli.events import Word
from parakeet_cli.formats.style import EOU_MARK, GAP_MARK, OVERLAP_MARK
from parakeet_cli.textfile import read_lines

EXTENSIONS = (".txt", ".md", ".markdown", ".docx")
_LIMIT_MB = 20  # about 300 hours of speech
_TIME = re.compile(r"\s*\[(\d+:)?\d+:\d\d\]\s*")
_CHANNEL = re.compile(r"\s*\[\d\d?\] ")
_NAME = re.compile(r"\s*((?:[^\W\d][\w.'’/-]*)(?: [\w.'’/()-]+){0,3}):(?:\s+(?=\S)|\s*$)")
_MARKS = re.compile("|".join(map(re.escape, (EOU_MARK.strip(), GAP_MARK, OVERLAP_MARK))))


class _Line(NamedTuple):
    text: str
    opens_paragraph: bool
    is_heading: bool = False


def read_script(path: Path) -> list[list[Word]]:
    """The words of each line, without times."""
    if path.suffix.lower() in (".doc", ".odt", ".rtf", ".pdf", ".pages"):
        raise InputError(f"{path} cannot be read as a text; save it as docx or txt")
    if path.suffix.lower() == ".docx":
        return _words(_docx_lines(path), str(path))
    text = "\n".join(read_lines(path, _LIMIT_MB))
    return (
        _words(_markdown_lines(text), str(path))
        if path.suffix.lower() in (".md", ".markdown")
        else parse_script(text, str(path))
    )


def parse_script(text: str, name: str = "the text") -> list[list[Word]]:
    lines = ["", *text.splitlines()]
    kept = [(before, line) for before, line in pairwise(lines) if not re.fullmatch("==> .* <==", line)]
    return _words([_Line(line, not before.strip()) for before, line in kept], name)


def _markdown_lines(text: str) -> list[_Line]:
    from markdown_it import MarkdownIt

    lines, tokens = [], MarkdownIt("commonmark", {"html": False}).parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        parts = [
            "\n" if "break" in part.type else part.content for part in token.children or [token] if part.type != "image"
        ]
        is_heading = bool(before and before.type == "heading_open")
        lines += [_Line(line, not index, is_heading) for index, line in enumerate("".join(parts).split("\n"))]
    return lines


def _docx_lines(path: Path) -> list[_Line]:
    """With tables, and with tracked changes as if they were accepted."""
    import docx

    try:
        with path.open("rb") as file:
            body = docx.Document(file).element.body
    except Exception as error:  # the zip, the XML and the library share no narrower base
        raise InputError(f"cannot read {path} as a Word document ({reason(error)}); save it again as docx") from None
    lines = []
    for paragraph in body.xpath(".//w:p[not(ancestor::w:p)]"):
        text = "".join(run.text for run in paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]"))
        is_heading = (paragraph.style or "").startswith(("Heading", "Title"))
        lines += [_Line(line, not index, is_heading) for index, line in enumerate(text.split("\n"))]
    return lines


def _words(lines: list[_Line], name: str) -> list[list[Word]]:
    lines = [line for line in lines if line.text.strip()]
    is_ours = any(_TIME.match(line.text) for line in lines)
    if is_ours:  # its title is the recording's name, whatever style a word processor has given it
        first = next(index for index, line in enumerate(lines) if _TIME.match(line.text))
        lines = [line for line in lines[first if first == 1 else 0 :] if not line.is_heading]
    bare = [_without(_CHANNEL, _without(_TIME, line.text)) for line in lines]
    speakers, speaker = _speakers(bare), None
    script: list[list[Word]] = []
    for line, text in zip(lines, bare, strict=True):
        label = _NAME.match(text)
        if is_turn := bool(label and label[1] in speakers):
            speaker, text = label and label[1], _without(_NAME, text)
        words = [Word(word, 0.0, 0.0, 1.0, speaker=speaker) for word in _split(_MARKS.sub("", text))]
        if words and script and line.opens_paragraph and not is_turn:
            words[0] = replace(words[0], paragraph=True)
        script += [words] if words else []
    if not script:
        raise InputError(f"{name} has no words; give the text that is spoken")
    return script


def _split(text: str) -> list[str]:
    """A no-break space binds a sign or a figure to its word, but not two words."""
    words: list[str] = []
    for space, word in re.findall(r"(\s*)(\S+)", text):
        if words and space in ("\xa0", "\u202f") and not all(any(map(str.isalpha, w)) for w in (words[-1], word)):
            words[-1] += space + word
        else:
            words.append(word)
    return words


def _without(lead: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := lead.match(text)) else text


def _speakers(lines: list[str]) -> set[str]:
    """In a text of turns: one that begins with a name, or has one twice. Elsewhere a colon is only a colon."""
    labels = [(found[1], found.end() < len(line)) if (found := _NAME.match(line)) else ("", False) for line in lines]
    counts = Counter(label for label, _ in labels if label)
    names = {
        label
        for label, count in counts.items()
        if count > 1 and (" " not in label or label.istitle() or label.isupper())
    }
    if names or (labels and labels[0][1]):
        is_lower = labels[0][0].islower()  # as those of `--conversation` are
        names |= {
            label
            for label, has_text in labels
            if has_text and (label.istitle() or label.isupper() or (is_lower and " " not in label))
        }
    return names
