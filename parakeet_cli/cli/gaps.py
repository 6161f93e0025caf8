"""The warning about sound that gave no words."""

import logging
from collections.abc import Sequence

from parakeet_cli.events import Gap
from parakeet_cli.units import clock

_NAMED_GAPS = 5
_log = logging.getLogger(__name__)


def span_of(gap: Gap) -> str:
    return f"{clock(gap.start)}-{clock(gap.end)}" + (f" (channel {gap.channel})" if gap.channel else "")


def warn_of_gaps(gaps: Sequence[Gap], name: str) -> None:
    """One line, which names the longest if there are many."""
    longest = sorted(gaps, key=lambda gap: (gap.start - gap.end, gap.start, gap.channel))[:_NAMED_GAPS]
    spans = ", ".join(span_of(gap) for gap in sorted(longest, key=lambda gap: (gap.start, gap.channel)))
    others = len(gaps) - len(longest)
    if gaps:
        more = f" and {others} shorter (all are in the JSON formats)" if others else ""
        _log.warning("%s: sound without words at %s%s", name, spans, more)
