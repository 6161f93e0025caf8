"""When an utterance has ended: sooner after a finished sentence, later after an unfinished one."""

from collections import deque

from parakeet_cli.pipeline.decoding.words import DecodedWord
from parakeet_cli.text.sentences import ends_sentence
from parakeet_cli.units import to_frames

_SURELY_FINISHED, _FINISHED, _UNFINISHED = 0.5, 0.72, 1.28  # times `eou_silence`
_SURE_MARK = 0.7  # the model shares a doubtful stop with a comma; from here on it has all but ruled that out
_TAIL_FRAMES = 2  # a drawn-out word sounds on after its last token


class Endpointer:
    """Only words hold an utterance open. The level says where the last of them stopped."""

    def __init__(self, silence_seconds: float) -> None:
        self.shortest_wait = max(to_frames(silence_seconds * _SURELY_FINISHED), 4)
        self._short_wait = max(to_frames(silence_seconds * _FINISHED), 4)
        self._long_wait = max(to_frames(silence_seconds * _UNFINISHED), 5)
        self._voiced: deque[int] = deque()
        self._last: DecodedWord | None = None

    def finished_wait(self, last: DecodedWord) -> int:
        """If that word ends a sentence."""
        return self.shortest_wait if last.mark_confidence >= _SURE_MARK else self._short_wait

    def add_voice(self, frame: int) -> None:
        self._voiced.append(frame)

    def add_word(self, word: DecodedWord) -> None:
        self._last = word

    def advance(self, frame: int) -> int | None:
        """Where the open utterance ended, given that no other word starts before `frame`."""
        word = self._last
        while self._voiced and self._voiced[0] < (word.start if word else frame):
            self._voiced.popleft()
        if word is None:
            return None
        stopped = word.end
        for voiced in self._voiced:
            if voiced >= min(word.end + _TAIL_FRAMES, frame):
                break
            stopped = voiced + 1
        is_finished = ends_sentence(word.text, None, word.language)
        end = max(stopped + (self.finished_wait(word) if is_finished else self._long_wait), word.end)
        if end > frame:
            return None
        self._last = None
        return end

    def close(self) -> bool:
        """Whether an utterance was still open."""
        was_open, self._last = self._last is not None, None
        return was_open
