"""Reading a user's own txt, Markdown or docx text, with its paragraphs and speakers."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from parakeet_cli.errors import InputError
from parakeet_cli.events import Word
from parakeet_cli.formats.read.docx import Line, read_docx
from parakeet_cli.formats.read.labels import label_of, names_in, without_times
from parakeet_cli.formats.style import EOU_MARK, GAP_MARK, OVERLAP_MARK
from parakeet_cli.system.textfile import read_lines

EXTENSIONS = (".txt", ".md", ".markdown", ".docx", ".lrc", ".sbv")
_LIMIT_MB = 20  # about 300 hours of speech
_CHANNEL = re.compile(r"^\s*\[\d\d?\] ")
_NOT_TEXT = re.compile(r"==> .* <==|\s*\[[a-z]+:[^\]]*\]\s*")  # our own headings, and the tags of lyrics
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n[\w-]+ ?[:=].*?\n(\1|\.\.\.)\n", re.DOTALL)
_FILE_NAME = re.compile(r".*\.\w{2,4}|standard input|Transcript")
_MARKS = re.compile("|".join(map(re.escape, (EOU_MARK.strip(), GAP_MARK, OVERLAP_MARK))))


def read_script(path: Path) -> list[list[Word]]:
    """Return the words of each line, without times."""
    if path.suffix.lower() in (".doc", ".odt", ".rtf", ".pdf", ".pages"):
        raise InputError(f"{path} cannot be read as a text; save it as docx or txt")
    if path.suffix.lower() == ".docx":
        return _words(read_docx(path), str(path))
    text = _FRONT_MATTER.sub("", "\n".join(read_lines(path, _LIMIT_MB, guess=True)))
    if path.suffix.lower() in (".md", ".markdown"):
        return _words(_markdown_lines(text), str(path))
    return parse_script(text, str(path))


def parse_script(text: str, name: str = "the text") -> list[list[Word]]:
    pairs = pairwise(["", *text.splitlines()])
    lines = [Line(line, not before.strip()) for before, line in pairs if not _NOT_TEXT.fullmatch(line)]
    return _words(lines, name, has_paragraphs=sum(line.opens_paragraph for line in lines if line.text.strip()) > 1)


def _markdown_lines(text: str) -> list[Line]:
    from markdown_it import MarkdownIt

    lines = []
    tokens = MarkdownIt("commonmark", {"html": False}).parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        parts = [
            "\n" if "break" in part.type else part.content for part in token.children or [token] if part.type != "image"
        ]
        is_heading = bool(before and before.type == "heading_open")
        lines += [Line(line, not index, is_heading) for index, line in enumerate("".join(parts).split("\n"))]
    return lines


def _words(lines: list[Line], name: str, has_paragraphs: bool = True) -> list[list[Word]]:
    """Return the words of each line. A text that has paragraphs of its own is marked so that it gets no others."""
    lines = [line for line in lines if line.text.strip()]
    bare = without_times([line.text for line in lines])
    has_times = bare != [line.text for line in lines]
    if lines and lines[0].is_heading and (_FILE_NAME.fullmatch(lines[0].text.strip()) or names_in(bare[1:])):
        bare[0] = ""  # the title of a transcript
    if has_times:  # a transcript, whose title may have lost its style in a word processor
        bare[0] = "" if _FILE_NAME.fullmatch(lines[0].text.strip()) and bare[0] == lines[0].text else bare[0]
        bare = ["" if line.is_heading and text == line.text else text for line, text in zip(lines, bare, strict=True)]
    kept = [(line, _CHANNEL.sub("", text)) for line, text in zip(lines, bare, strict=True) if text.strip()]
    names = names_in([text for _, text in kept])
    speaker = None
    script: list[list[Word]] = []
    for line, text in kept:
        label, rest = label_of(text)
        if label in names:
            speaker, text = label, rest
        like = Word("", 0.0, 0.0, 1.0, speaker=speaker, paragraph=False if has_paragraphs else None)
        words = [replace(like, text=word) for word in _split(_MARKS.sub("", text))]
        if words and script and line.opens_paragraph and script[-1][-1].speaker == speaker:
            words[0] = replace(words[0], paragraph=True)
        script += [words] if words else []
    if not script:
        raise InputError(f"{name} has no words; give the text that is spoken")
    return script


def _split(text: str) -> list[str]:
    """Split text into words. A no-break space joins a sign or a number to its word, but does not join two words."""
    words: list[str] = []
    for space, word in re.findall(r"(\s*)(\S+)", text):
        if words and space in ("\xa0", "\u202f") and not all(any(map(str.isalpha, w)) for w in (words[-1], word)):
            words[-1] += space + word
        else:
            words.append(word)
    return words
