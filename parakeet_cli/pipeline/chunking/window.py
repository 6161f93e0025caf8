"""The unit of work: a centre, whose words count, and the audio that is heard with it."""

from dataclasses import dataclass
from typing import Protocol

from parakeet_cli.units import Floats

PAD_FRAMES = 4  # of background, added to an edge that lies in sound


@dataclass(frozen=True, eq=False)
class Window:
    center: range  # the centres of a stream follow one another and leave no frame out
    span: range  # what the encoder gets; empty if there is nothing to hear
    levels: Floats  # of the centre's frames
    next_start: int  # no later window hears a frame before this
    pad: tuple[int, int] = (0, 0)  # frames of made-up silence, for an edge with too little of its own
    last: bool = False  # ends the recording or a live phrase, so the decoder is flushed
    draft: bool = False  # worth starting on, but it counts only if it comes again without this flag
    gains: Floats | None = None  # decibels to add to each frame of the span

    def split(self, frame: int) -> tuple["Window", "Window"]:
        """Two windows that meet at a frame inside the span."""
        seam = min(max(frame, self.center.start), self.center.stop)
        before, after = self.levels[: seam - self.center.start], self.levels[seam - self.center.start :]
        return (
            Window(
                range(self.center.start, seam), range(self.span.start, frame), before, frame, (self.pad[0], PAD_FRAMES)
            ),
            Window(
                range(seam, self.center.stop),
                range(frame, self.span.stop),
                after,
                self.next_start,
                (PAD_FRAMES, self.pad[1]),
                self.last,
            ),
        )


class Chunker(Protocol):
    """Pure: the same measures give the same windows."""

    def push(self, row: Floats, voiced: bool) -> list[Window]:
        """Take one frame's measures."""

    def finish(self) -> list[Window]: ...

    @property
    def needed_from(self) -> int:
        """The first frame that a coming window can hear."""

    @property
    def open_span(self) -> range:
        """The speech that no window covers yet, if it is worth a guess."""
