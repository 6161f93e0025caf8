"""The warnings about stretches that gave no words."""

import logging
from collections.abc import Sequence

from parakeet_cli.events import Gap
from parakeet_cli.units import clock

_NAMED_GAPS = 5
# Damage is an error, and has its own line.
_CAUSES = {
    "no-words": "sound without words",
    "dropped": "no audio was recorded",
    "language": "speech in a language that the model does not know (if it should, give --language)",
}
_log = logging.getLogger(__name__)


def span_of(gap: Gap) -> str:
    return f"{clock(gap.start)}-{clock(gap.end)}" + (f" (channel {gap.channel})" if gap.channel else "")


def warn_of_gaps(gaps: Sequence[Gap], name: str) -> None:
    """One line for each reason, which names the longest gaps if there are many."""
    for reason, cause in _CAUSES.items():
        alike = [gap for gap in gaps if gap.reason == reason]
        longest = sorted(alike, key=lambda gap: (gap.start - gap.end, gap.start, gap.channel))[:_NAMED_GAPS]
        spans = ", ".join(span_of(gap) for gap in sorted(longest, key=lambda gap: (gap.start, gap.channel)))
        others = len(alike) - len(longest)
        if alike:
            more = f" and {others} shorter (all are in the JSON formats)" if others else ""
            _log.warning("%s: %s at %s%s", name, cause, spans, more)
