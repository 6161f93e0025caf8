"""What the user's language and hotwords do to the decoder's choices."""

from dataclasses import dataclass

from parakeet_cli.pipeline.decoding.greedy import State, Step, Token
from parakeet_cli.pipeline.decoding.hotwords import Hotwords
from parakeet_cli.units import Floats


@dataclass(frozen=True)
class UserBias:
    mask: Floats | None = None
    hotwords: Hotwords | None = None

    def best(self, scores: Floats) -> int:
        best = int(scores.argmax())
        if self.mask is None or not self.mask[best]:
            return best
        # Something was said here, so the blank must not win just because its rival is ruled out.
        return int((scores + self.mask)[:-1].argmax())

    def find_phrase(self, frames: Floats, frame: int, step: Step) -> tuple[list[Token], State] | None:
        return self.hotwords.find_phrase(frames, frame, step) if self.hotwords else None
