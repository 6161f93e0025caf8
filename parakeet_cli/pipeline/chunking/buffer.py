"""The samples that are still needed, addressed by frame."""

import numpy as np

from parakeet_cli.units import FRAME_SAMPLES, Floats


class SampleBuffer:
    def __init__(self) -> None:
        self.frames = 0  # how many have been handed out
        self._samples = np.zeros(0, np.float32)
        self._first = 0  # the frame at which the samples begin

    @property
    def total_samples(self) -> int:
        return self._first * FRAME_SAMPLES + len(self._samples)

    def append(self, samples: Floats) -> None:
        self._samples = np.concatenate([self._samples, samples])

    def new_frames(self, last: bool = False) -> Floats:
        """Each whole frame once, as a row. At the `last` call, a part of a frame is filled with its mirror image."""
        whole, part = divmod(self.total_samples, FRAME_SAMPLES)
        samples = self.cut(range(self.frames, whole))
        if last and part:
            filled = np.pad(self._samples[-part:], (0, FRAME_SAMPLES - part), "symmetric")
            samples = np.concatenate([samples, filled])
        self.frames += len(samples) // FRAME_SAMPLES
        return samples.reshape(-1, FRAME_SAMPLES)

    def cut(self, span: range) -> Floats:
        return self._samples[(span.start - self._first) * FRAME_SAMPLES :][: len(span) * FRAME_SAMPLES]

    def forget_before(self, frame: int) -> None:
        count = min(max(frame - self._first, 0), len(self._samples) // FRAME_SAMPLES)
        self._samples, self._first = self._samples[count * FRAME_SAMPLES :], self._first + count
