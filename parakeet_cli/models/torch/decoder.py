"""Greedy TDT decoding on the device. Each row of a batch keeps its own frame, and all rows take a step together."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parakeet_cli.models.checkpoint import Checkpoint
from parakeet_cli.models.interface import (
    MAX_SYMBOLS_PER_FRAME,
    Arrays,
    Decoded,
    DecodeRequest,
    DecoderState,
    NextTokenRequest,
    Token,
)
from parakeet_cli.models.torch.device import Device
from parakeet_cli.units import MAX_WINDOW_FRAMES, Floats

_STEPS = 8  # between checks for the end; a window takes about 70


class Decoder:
    """The predictor and the joint, in fp32.

    A memory is [rows, 2 x layers, width]: each layer's hidden state and cell.
    """

    def __init__(self, model: Checkpoint, device: torch.device) -> None:
        def tensors(*arrays: Floats) -> list[Tensor]:
            return [torch.from_numpy(array).to(device) for array in arrays]

        w = model.below("decoder")
        layers = range(model.config["num_decoder_layers"])
        self.blank = int(model.config["blank_token_id"])
        self.durations: tuple[int, ...] = tuple(model.config.get("durations", ()))
        self.no_memory = np.zeros((2 * len(layers), model.config["decoder_hidden_size"]), np.float32)
        (self._embedding,) = tensors(w["embedding.weight"])
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        self._layers = [tensors(*(w[f"lstm.{name}_l{layer}"] for name in names)) for layer in layers]
        self._projector, self._head = tensors(*w.layer("decoder_projector")), tensors(*model.layer("joint.head"))

    def predict(self, tokens: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        x, updated = self._embedding[tokens], []
        for index, weights in enumerate(self._layers):
            x, cell = torch.lstm_cell(x, (memory[:, 2 * index], memory[:, 2 * index + 1]), *weights)
            updated += [x, cell]
        return functional.linear(x, *self._projector), torch.stack(updated, dim=1)

    def joint(self, frames: Tensor, predictions: Tensor) -> Tensor:
        return functional.linear((frames + predictions).relu(), *self._head)


class HostTransducer:
    """Runs one step at a time on the CPU, for searches that cannot be batched."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder, self.blank, self.durations = decoder, decoder.blank, decoder.durations

    def predict(self, token: int, memory: Arrays | None) -> Arrays:
        before = torch.from_numpy(memory[0] if memory else self._decoder.no_memory)
        return tuple(rows[0].numpy() for rows in self._decoder.predict(torch.tensor([token]), before[None]))

    def joint(self, frame: Floats, prediction: Arrays) -> tuple[Floats, Arrays]:
        return self._decoder.joint(torch.from_numpy(frame), torch.from_numpy(prediction[0])).numpy(), prediction[1:]


class _Start(NamedTuple):
    """Where each row begins, in the host's memory."""

    counters: Tensor
    memory: Tensor
    barred: Tensor | None
    frames: list[Tensor]  # most are on the device still


class Lockstep:
    def __init__(self, device: Device, decoder: Decoder) -> None:
        self._device, self._decoder = device, decoder
        self._rows = cache(lambda count: _Rows(device, decoder, count))

    def decode_all(self, requests: Sequence[DecodeRequest]) -> list[Decoded]:
        start = self._start_of(requests)
        count = 1 << (len(requests) - 1).bit_length()
        ends = self._device.run(lambda: self._rows(count).decode(start))
        record, (frame, stop, _, token, *_), memory, totals = (tensor.numpy() for tensor in ends)
        answers = []
        for row, request in enumerate(requests):
            steps = record[record[:, row, 0] != self._decoder.blank, row].tolist()
            tokens = [Token(int(id), int(at), int(length), sure, bool(late)) for id, at, length, sure, late in steps]
            overshoot = 0 if request.flush else int(frame[row] - stop[row])
            state = DecoderState(int(token[row]), (memory[row].copy(),), None, overshoot)
            answers.append(Decoded(tokens, float(totals[row]), state))
        return answers

    def next_tokens(self, requests: Sequence[NextTokenRequest]) -> list[Floats]:
        device, decoder = self._device, self._decoder
        tokens = device.staged([np.array([decoder.blank, *request.tokens]) for request in requests])
        counts = device.staged_numbers([len(request.tokens) for request in requests])
        frames = device.staged([request.frame for request in requests])

        def scores() -> Tensor:
            memory = torch.zeros(len(requests), *decoder.no_memory.shape, device=device.where)
            predictions = []
            for column in device.put(tokens).T:
                prediction, memory = decoder.predict(column, memory)
                predictions.append(prediction)
            last = torch.stack(predictions)[device.put(counts), torch.arange(len(requests), device=device.where)]
            return device.fetch(decoder.joint(device.put(frames), last)[:, : decoder.blank + 1].log_softmax(1))

        return list(device.run(scores).numpy())

    def _start_of(self, requests: Sequence[DecodeRequest]) -> _Start:
        staged, blank, counters = self._device.staged, self._decoder.blank, []
        for frames, span, state, _, flush, _ in requests:
            token = blank if state.token is None else state.token
            flushes = MAX_SYMBOLS_PER_FRAME * flush
            counters.append(np.array([span.start + state.overshoot, span.stop, len(frames) - 1, token, 0, flushes]))
        memories = [r.state.memory[0] if r.state.memory else self._decoder.no_memory for r in requests]
        barred = None
        if any(request.mask is not None for request in requests):
            barred = staged([np.zeros(blank + 1, np.float32) if r.mask is None else r.mask for r in requests])
        rows = [staged([r.frames])[0] if r.on_device is None else r.on_device for r in requests]
        return _Start(staged(counters), staged(memories), barred, rows)


class _Rows:
    """The state of a batch. Its tensors only ever change in place, so that a CUDA graph can replay the steps."""

    def __init__(self, device: Device, decoder: Decoder, count: int) -> None:
        def zeros(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(shape, dtype=dtype, device=device.where)

        self._device = device
        self._decoder = decoder
        self._all = torch.arange(count, device=device.where)
        self._durations = torch.tensor(decoder.durations or (0,), device=device.where)
        self._frames = zeros(count, MAX_WINDOW_FRAMES, decoder.no_memory.shape[1])
        self._memory, self._barred = zeros(count, *decoder.no_memory.shape), zeros(count, decoder.blank + 1)
        self._counters, self._totals = zeros(6, count, dtype=torch.int64), zeros(count)
        self._record = zeros(_STEPS, count, len(Token._fields))
        self._run = _as_graph(self._steps) if device.is_cuda else self._steps

    def decode(self, start: _Start) -> list[Tensor]:
        """Return each step's tokens, and the counters, memories and log-probabilities with which the rows ended."""
        device, count = self._device, len(start.frames)
        for tensor in (self._counters, self._totals, self._barred):  # a spare row is at its end from the start
            tensor.zero_()
        self._counters[:, :count], self._memory[:count] = device.put(start.counters).T, device.put(start.memory)
        if start.barred is not None:
            self._barred[:count] = device.put(start.barred)
        for row, frames in enumerate(start.frames):
            self._frames[row, : len(frames)] = device.put(frames)
        frame, stop, *_, flushes_left = self._counters
        records, looks = [], []
        while True:
            self._run()
            records.append(self._record.clone())
            looks.append((device.fetch(((frame < stop) | (flushes_left > 0)).any()), device.mark()))
            if len(looks) > 1:  # the previous round is checked, so that the device never waits for the host
                is_unfinished, wait = looks.pop(0)
                wait()
                if not is_unfinished:
                    return list(map(device.fetch, (torch.cat(records), self._counters, self._memory, self._totals)))

    def _steps(self) -> None:
        for row in self._record:
            row.copy_(self._step())

    def _step(self) -> Tensor:
        """Take one step of `tdt.greedy_decode` in every row.

        Return the fields of each row's token, or a blank if it has none.
        """
        frame, stop, last, token, symbols, flushes_left = self._counters
        blank, is_inside = self._decoder.blank, frame < stop
        is_flushing = ~is_inside & (flushes_left > 0)
        at = torch.where(is_inside, torch.minimum(frame, last), last)
        prediction, memory = self._decoder.predict(token, self._memory)
        scores = self._decoder.joint(self._frames[self._all, at], prediction)
        tokens = scores[:, : blank + 1].log_softmax(1)
        durations = scores[:, blank + 1 :] if self._decoder.durations else scores[:, :1]
        duration_score, duration_index = durations.log_softmax(1).max(1)
        best = tokens.argmax(1)
        duration = self._durations[duration_index]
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
    """Capture the steps as a CUDA graph.

    A step is some eighty tiny kernels, which take longer to launch than to run.
    """
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        steps()  # the libraries set themselves up outside the capture
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        steps()
    return graph.replay
