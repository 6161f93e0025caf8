"""Tables on stdout, as aligned plain text that `grep` and `awk` can read."""

from collections.abc import Sequence

from parakeet_cli.cli import console


def write_table(header: Sequence[str] | None, rows: Sequence[Sequence[str]]) -> None:
    lines = [[console.printable(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    console.write("".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines))
