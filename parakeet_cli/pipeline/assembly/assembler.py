"""The words of successive windows to events."""

from collections.abc import Callable, Sequence

from parakeet_cli.events import Event, Partial
from parakeet_cli.pipeline.assembly.gaps import Lost
from parakeet_cli.pipeline.assembly.stitch import Stitcher
from parakeet_cli.pipeline.assembly.timeline import Timeline
from parakeet_cli.pipeline.chunking.window import Window
from parakeet_cli.pipeline.decoding.words import DecodedWord


class Assembler:
    def __init__(self, timeline: Timeline, hold_frames: Callable[[DecodedWord], int]) -> None:
        self.timeline = timeline
        self._stitcher = Stitcher(hold_frames)
        self._end = 0

    def add(
        self, window: Window, words: list[DecodedWord], lost: Sequence[Lost], noise: Sequence[range]
    ) -> list[Event]:
        self._end = window.center.stop
        if window.span:
            self.timeline.gaps.add_levels(window.center.start, window.levels, lost, noise)
        events = self.timeline.add(self._stitcher.push(window, words))
        return events + self.timeline.advance(self._stitcher.settled)

    def partial(self, words: list[DecodedWord]) -> Partial:
        """The words that are held back, and then a guess at the ones after them."""
        held = [word for word in self._stitcher.held if word.end <= words[0].start]
        return self.timeline.partial([*held, *words])

    def finish(self) -> list[Event]:
        return self.timeline.add(self._stitcher.finish()) + self.timeline.finish(self._end)
