"""Greedy decoding of a whole batch on the device. Each row keeps its own frame, and all take one step together."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from parakeet_cli.models.requests import MAX_SYMBOLS_PER_FRAME, Decode, Decoded, State, Token
from parakeet_cli.models.torch.decoder import Decoder
from parakeet_cli.models.torch.features import stacked
from parakeet_cli.units import MAX_WINDOW_FRAMES

_STEPS = 16  # between looks from the host; a window takes about 70


class Lockstep:
    def __init__(self, decoder: Decoder) -> None:
        self._rows = cache(lambda count: _Rows(decoder, count))

    def decode_all(self, requests: Sequence[Decode]) -> list[Decoded]:
        return self._rows(1 << (len(requests) - 1).bit_length()).decode(requests)


class _Rows:
    """Its tensors are only ever changed in place, so that a CUDA graph can replay the steps without Python."""

    def __init__(self, decoder: Decoder, count: int) -> None:
        def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(shape, dtype=dtype, device=decoder.device)

        self._decoder, self._all = decoder, torch.arange(count, device=decoder.device)
        self._durations = torch.tensor(decoder.durations or (0,), device=decoder.device)
        self._frames = zeros(count, MAX_WINDOW_FRAMES, decoder.no_memory.shape[1])
        self._memory, self._barred = zeros(count, *decoder.no_memory.shape), zeros(count, decoder.blank + 1)
        self._counters, self._totals = zeros(6, count, dtype=torch.int64), zeros(count)
        self._record = zeros(_STEPS, count, len(Token._fields))
        self._run = _as_graph(self._steps) if decoder.device.type == "cuda" else self._steps

    def decode(self, requests: Sequence[Decode]) -> list[Decoded]:
        blank, device, count = self._decoder.blank, self._decoder.device, len(requests)
        counters = np.zeros(self._counters.shape, np.int64)  # a spare row is at its end from the start
        for row, (frames, span, state, _, flush) in enumerate(requests):
            token = blank if state.token is None else state.token
            flushes = MAX_SYMBOLS_PER_FRAME * flush
            counters[:, row] = span.start + state.jump, span.stop, len(frames) - 1, token, 0, flushes
        self._counters.copy_(torch.from_numpy(counters))
        batch = stacked([request.frames for request in requests], device)
        self._frames[:count, : batch.shape[1]] = batch
        memories = [r.state.memory[0] if r.state.memory else self._decoder.no_memory for r in requests]
        self._memory[:count] = stacked(memories, device)
        self._totals.zero_()
        self._barred.zero_()
        if any(request.mask is not None for request in requests):
            masks = [np.zeros(blank + 1, np.float32) if r.mask is None else r.mask for r in requests]
            self._barred[:count] = stacked(masks, device)
        frame, stop, _, token, _, flushes_left = self._counters
        records = [self._record[:0].clone()]
        while ((frame < stop) | (flushes_left > 0)).any():
            self._run()
            records.append(self._record.clone())
        record, memory = torch.cat(records).cpu().numpy(), self._memory.cpu().numpy().copy()
        ends = zip(requests, token.tolist(), (frame - stop).tolist(), self._totals.tolist(), strict=False)
        answers = []
        for row, (request, last, jump, total) in enumerate(ends):
            steps = record[record[:, row, 0] != blank, row].tolist()
            tokens = [Token(int(id), int(at), int(length), sure, bool(late)) for id, at, length, sure, late in steps]
            answers.append(Decoded(tokens, total, State(last, (memory[row],), None, 0 if request.flush else jump)))
        return answers

    def _steps(self) -> None:
        for row in self._record:
            row.copy_(self._step())

    def _step(self) -> Tensor:
        """As `greedy`. Gives the fields of each row's token, which is a blank if it took none."""
        frame, stop, last, token, symbols, flushes_left = self._counters
        blank, is_inside = self._decoder.blank, frame < stop
        is_flushing = ~is_inside & (flushes_left > 0)
        at = torch.where(is_inside, torch.minimum(frame, last), last)
        prediction, memory = self._decoder.predict(token, self._memory)
        scores = self._decoder.joint(self._frames[self._all, at], prediction)
        tokens = scores[:, : blank + 1].log_softmax(1)
        durations = scores[:, blank + 1 :] if self._decoder.durations else scores[:, :1]
        duration_score, duration_index = durations.log_softmax(1).max(1)
        best, duration = tokens.argmax(1), self._durations[duration_index]
        best = torch.where(self._barred[self._all, best] < 0, (tokens + self._barred)[:, :-1].argmax(1), best)
        is_taken = (is_inside | is_flushing) & (best != blank)
        self._totals += torch.where(is_inside | is_taken, tokens[self._all, best] + duration_score, 0)
        self._memory.copy_(torch.where(is_taken[:, None, None], memory, self._memory))
        token.copy_(torch.where(is_taken, best, token))
        stays = is_taken & (duration == 0) & (symbols + 1 < MAX_SYMBOLS_PER_FRAME)
        symbols.copy_(torch.where(stays, symbols + 1, 0))
        frame += torch.where(is_inside & ~stays, duration.clamp(min=1), 0)
        flushes_left.copy_(torch.where(is_flushing, (flushes_left - 1) * is_taken, flushes_left))
        duration = torch.where(is_flushing, 1, duration)
        fields = torch.where(is_taken, best, blank), at, duration, tokens[self._all, best].exp(), is_flushing
        return torch.stack([field.float() for field in fields], dim=1)


def _as_graph(steps: Callable[[], None]) -> Callable[[], None]:
    """A step is some eighty tiny kernels, which take longer to launch than to run."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        steps()  # the libraries set themselves up outside the capture
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        steps()
    return graph.replay
