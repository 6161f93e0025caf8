"""The warnings about stretches whose words may be missing."""

import logging
from collections.abc import Sequence

from parakeet_cli.events import Gap, Mark
from parakeet_cli.units import clock

_NAMED = 5
# Damage is an error, and has its own line.
_CAUSES = {
    "no-words": "sound without words",
    "dropped": "no audio was recorded",
    "language": "speech in a language that the model does not know (if it should, give --language)",
    "unscripted": "speech that the text lacks",
    "overlap": "people talk at once, so words may be missing,",
}
_log = logging.getLogger(__name__)


def span_of(gap: Mark) -> str:
    return f"{clock(gap.start)}-{clock(gap.end)}" + (f" (channel {gap.channel})" if gap.channel else "")


def warn_of_marks(marks: Sequence[Mark], name: str) -> None:
    """One line, which names the longest stretches of each cause."""
    parts = []
    for reason, cause in _CAUSES.items():
        alike = [mark for mark in marks if (mark.reason if isinstance(mark, Gap) else "overlap") == reason]
        longest = sorted(alike, key=lambda mark: (mark.start - mark.end, mark.start, mark.channel or 0))[:_NAMED]
        spans = ", ".join(span_of(mark) for mark in sorted(longest, key=lambda mark: (mark.start, mark.channel or 0)))
        more = f" and {len(alike) - len(longest)} shorter (all are in the JSON formats)" * (len(alike) > len(longest))
        parts += [f"{cause} at {spans}{more}"] if alike else []
    if parts:
        _log.warning("%s: %s", name, "; ".join(parts))
