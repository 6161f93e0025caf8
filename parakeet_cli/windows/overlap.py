"""Where two people talk at once. The model then follows one voice, and drops the other without a trace."""

from parakeet_cli.models.calibration import OverlapProbe
from parakeet_cli.units import runs
from parakeet_cli.windows.chunkers import PAUSE_FRAMES, Window
from parakeet_cli.windows.levels import smooth
from parakeet_cli.windows.reader import Encoding

_BEGINS, _LASTS = 0.5, 0.3  # probabilities: an overlap is sure somewhere, and goes on for as long as it is likely


def find_overlaps(probe: OverlapProbe | None, window: Window, encoding: Encoding) -> tuple[range, ...]:
    if not probe or encoding.middle is None:
        return ()
    likely, times = smooth(probe.probabilities(encoding.middle)), encoding.times.tolist()
    found = (run for run in runs(likely > _LASTS) if likely[run].max() > _BEGINS and len(run) > PAUSE_FRAMES)
    spans = (range(max(times[r[0]], window.center.start), min(times[r[-1]] + 1, window.center.stop)) for r in found)
    return tuple(filter(None, spans))
