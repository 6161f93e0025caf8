"""Answering requests: in one padded batch where the model can, and otherwise one at a time."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from parakeet_cli.decode.greedy import greedy, run_joint, state_after
from parakeet_cli.engine.stats import Stats
from parakeet_cli.errors import ModelError
from parakeet_cli.models.interface import Cancel, WindowModel
from parakeet_cli.models.requests import Batchable, Call, Decode, Embed, Encode, Encoded, Request
from parakeet_cli.models.stretch import features_of

_log = logging.getLogger(__name__)


class Backend:
    def __init__(self, model: WindowModel | None, stats: Stats) -> None:
        """Without a model, it answers only calls."""
        self._model, self._stats, self._batches = model, stats, model.batches if model else None
        self.batch_size = self._batches.size if self._batches else 1

    def batches(self, request: Request) -> bool:
        if isinstance(request, Embed):
            return request.model.is_batched
        return bool(self._batches) and isinstance(request, Batchable)

    def answer(self, requests: Sequence[Request], cancel: Cancel) -> list[Any]:
        """An answer or an error for each. A batch that fails is halved, so that only a bad request fails."""
        try:
            answers = list(self._answer(requests, cancel))
        except MemoryError:
            if len(requests) == 1:
                return [ModelError("one window is too much for the free memory; close other programs")]
            self.batch_size = min(self.batch_size, len(requests) // 2)
            _log.debug("out of memory; going on in batches of %d", self.batch_size)
        except Exception as error:
            if len(requests) == 1:
                return [error]
        else:
            self._stats.count("encoded", sum(len(answer.frames) for answer in answers if isinstance(answer, Encoded)))
            return answers
        half = len(requests) // 2
        return self.answer(requests[:half], cancel) + self.answer(requests[half:], cancel)

    def _answer(self, requests: Sequence[Request], cancel: Cancel) -> Sequence[Any]:
        request, model = requests[0], self._model
        if isinstance(request, Future):
            return [request.result()]
        if isinstance(request, Call):
            with self._stats.timing("decoder"):
                return [request.work()]
        if isinstance(request, Embed):
            return request.model.embed([each.samples for each in requests if isinstance(each, Embed)])
        assert model
        if self._batches:
            with self._stats.timing("encoder" if isinstance(request, Encode) else "decoder"):
                return self._batches.answer(requests)
        if isinstance(request, Encode):  # 8-bit activations would depend on their neighbours in a batch
            with self._stats.timing("features"):
                features, hops = features_of(request.stretch, model.encoder.bands)
            with self._stats.timing("encoder"):
                frames, middle = model.encoder.encode(features, request.steering, cancel)
            return [Encoded(frames, hops, middle)]
        with self._stats.timing("decoder"):
            if isinstance(request, Decode):
                return [greedy(model.transducer, request)]
            state = state_after(model.transducer, request.frame, request.tokens)
            return [run_joint(model.transducer, request.frame, state).scores]
