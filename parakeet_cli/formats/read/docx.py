"""Reading the lines of a Word file, as Word shows them with its tracked changes accepted."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from parakeet_cli.errors import InputError, reason
from parakeet_cli.formats.read.labels import is_name, is_time

# A text box is stored twice, the second time for older programs.
_SHOWN = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])"
_HIDDEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false' or @w:val='off')]"
_PARTS = "w:t | w:br | w:cr | w:tab | w:ptab | w:noBreakHyphen"


class Line(NamedTuple):
    text: str
    opens_paragraph: bool
    is_heading: bool = False


def read_docx(path: Path) -> list[Line]:
    import docx

    try:
        with path.open("rb") as file:
            document = docx.Document(file)
        return list(_Reader(document).lines())
    except Exception as error:  # the zip, the XML and the library share no narrower base
        raise InputError(f"cannot read {path} as a Word document ({reason(error)}); save it again as docx") from None


class _Reader:
    def __init__(self, document: Any) -> None:
        """Find the styles of headings by their names, which are English.

        Their ids are in the language of the user's Word.
        """
        self._body = document.element.body
        styles = list(document.styles)
        self._headings = {s.style_id for s in styles if (s.name or "").lower().startswith(("heading", "title"))}
        self._hidden = {style.style_id for style in styles if style.element.xpath(_HIDDEN)}

    def lines(self) -> Iterator[Line]:
        as_turns = set()
        for block in self._body.xpath(f".//*[self::w:p or self::w:tbl][{_SHOWN}]"):
            if block.tag.endswith("}tbl"):
                if turns := _turns([[self._cell(cell) for cell in row.tc_lst] for row in block.tr_lst]):
                    as_turns.update(block.xpath(".//w:p"))
                    yield from (Line(turn, True) for turn in turns)
            elif block not in as_turns:
                for index, text in enumerate(self._text(block).split("\n")):
                    yield Line(text, not index, block.style in self._headings)

    def _cell(self, cell: Any) -> str:
        return " ".join(" ".join(map(self._text, cell.xpath(f".//w:p[{_SHOWN}]"))).split())

    def _text(self, paragraph: Any) -> str:
        """Return a paragraph's text, without the text boxes in it, which are paragraphs of their own."""
        runs = paragraph.xpath(f".//w:r[{_SHOWN} and not({_HIDDEN})]")
        own = (run for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph)
        shown = (run for run in own if self._hidden.isdisjoint([run.style, paragraph.style]))
        return "".join("\n" if part.tag.endswith("}br") else str(part) for run in shown for part in run.xpath(_PARTS))


def _turns(rows: list[list[str]]) -> list[str]:
    """Return a line for each row of a table that has times or names beside its text. Any other table gives none."""
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2 or len(rows) < 2:
        return []
    columns = [list(filter(None, column)) for column in zip(*rows[1:], strict=True)]  # the first row may be a header
    text = max(range(len(columns)), key=lambda n: sum(map(str.isalpha, "".join(columns[n]))))
    times = [n for n, column in enumerate(columns) if column and all(map(is_time, column))]
    names = [n for n, column in enumerate(columns) if n != text and column and all(map(is_name, column))]
    if not times and not names:
        return []
    is_title = is_name(rows[0][text]) and not rows[0][text].endswith(".")
    has_header = not is_time(rows[0][times[0]]) if times else is_title and rows[0][names[0]] not in columns[names[0]]
    labels = [row[names[0]].removesuffix(":") if names else "" for row in rows]
    return [(f"{label}: " if label else "") + row[text] for label, row in zip(labels, rows, strict=True)][has_header:]
