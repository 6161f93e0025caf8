"""Small models with the real files' names, shapes and wiring."""

import json

import numpy as np
import onnx
from onnx import numpy_helper, parser
from safetensors.numpy import save_file

from tests.scripted import BANDS

# What the tones of `tests.scripted` mean to the generated streaming model.
EOU_TOKENS = {"One": 1, "two": 2, "three": 3, "four": 4, "five": 0, "six.": 1024, "Seven": 1025}
_HEAD = '<ir_version: 9, opset_import: ["" : 17]>'


def _save(path, text, **constants):
    model = parser.parse_model(_HEAD + text)
    for name, value in constants.items():
        array = np.array(value, np.int64) if isinstance(value, list) else np.asarray(value, np.float32)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, path)


def _one_hot(shape, *place):
    array = np.zeros(shape)
    array[place] = 1
    return array


def write_eou(folder):
    """A step's features pass through the time cache, then the channel cache, and come out two steps late."""
    folder.mkdir(parents=True)
    _save(
        folder / "encoder.onnx",
        """encoder (float[1,128,25] audio_signal, int64[1] length, float[batch_cache,1,70,512] cache_last_channel,
                    float[batch_cache,1,512,8] cache_last_time, int64[1] cache_last_channel_len)
        => (float[1,512,2] outputs, int64[1] encoded_lengths, float[batch_cache,1,70,512] new_cache_last_channel,
            float[batch_cache,1,512,8] new_cache_last_time, int64[1] new_cache_last_channel_len) {
            picked = MatMul(audio_signal, middle_hops)
            wide = MatMul(widen, picked)
            new_cache_last_time = Mul(wide, last_layer)
            turned = Transpose<perm = [0, 1, 3, 2]>(cache_last_time)
            new_cache_last_channel = MatMul(store, turned)
            layer = Gather(cache_last_channel, sixteen)
            rows = MatMul(fetch, layer)
            frames = Transpose<perm = [0, 1, 3, 2]>(rows)
            flat = Squeeze(frames, zero)
            encoded_lengths = Div(length, twelve)
            new_cache_last_channel_len = Add(cache_last_channel_len, encoded_lengths)
            warm = Greater(cache_last_channel_len, two)
            outputs = Where(warm, flat, floor)
        }""",
        middle_hops=_one_hot((25, 8), [13, 21], [0, 1]),
        widen=np.eye(512, 128),
        last_layer=_one_hot((17, 1, 1, 1), 16),
        store=_one_hot((70, 8), [68, 69], [0, 1]),
        fetch=_one_hot((2, 70), [0, 1], [68, 69]),
        floor=-20.0,
        **{name: [value] for name, value in {"zero": 0, "two": 2, "twelve": 12, "sixteen": 16}.items()},
    )
    tones = _one_hot((512, 1027), BANDS[: len(EOU_TOKENS)], list(EOU_TOKENS.values()))
    _decoder(folder / "decoder_joint.onnx", tones, np.where(tones.any(axis=0), 3, -99), 1026, 1, ends=[1024, 1025])
    pieces = ["<unk>", "▁one", "▁two", "▁three", "teen", *(f"x{n}" for n in range(5, 1024)), "<EOU>", "<EOB>"]
    vocabulary = {"model": {"type": "BPE", "vocab": {piece: token for token, piece in enumerate(pieces)}}}
    (folder / "tokenizer.json").write_text(json.dumps(vocabulary))
    return folder


def _decoder(path, weights, bias, blank, layers, ends=()):
    """Never repeats its last token, and goes silent for good if it starts from, or is fed, a wrong one."""
    width, size = weights.shape
    bias = np.where(np.arange(size) == blank, 0, bias)
    _save(
        path,
        f"""decoder (float[1,{width},1] encoder_outputs, int32[1,1] targets, int32[1] target_length,
                     float[{layers},1,640] input_states_1, float[{layers},1,640] input_states_2)
        => (float[1,1,1,{size}] outputs, int32[1] prednet_lengths,
            float[{layers},1,640] output_states_1, float[{layers},1,640] output_states_2) {{
            prednet_lengths = Identity(target_length)
            output_states_1 = Add(input_states_1, one)
            started = ReduceMax<keepdims = 0>(input_states_1)
            fresh = Less(started, one)
            table = Where(fresh, wrong_first, wrong_later)
            wrong = Gather(table, targets)
            output_states_2 = Add(input_states_2, wrong)
            broken = ReduceMax<keepdims = 0>(output_states_2)
            last = Cast<to = 1>(targets)
            is_last = Equal(ids, last)
            repeated = Cast<to = 1>(is_last)
            barred = Add(repeated, broken)
            penalty = Mul(barred, penalties)
            frame = Transpose<perm = [0, 2, 1]>(encoder_outputs)
            heard = MatMul(frame, weights)
            biased = Add(heard, bias)
            scores = Sub(biased, penalty)
            outputs = Unsqueeze(scores, zero)
        }}""",
        one=1.0,
        zero=[0],
        wrong_first=1 - _one_hot(size, blank),
        wrong_later=_one_hot(size, [*ends, blank]),
        ids=np.arange(size),
        penalties=99 * (np.arange(size) < blank),
        weights=weights,
        bias=bias,
    )


def write_exported(folder, durations, suffix=".onnx"):
    """The layout of onnx-asr, which hears the first three tones. Without durations it is an RNN-T."""
    folder.mkdir(parents=True)
    _save(
        folder / f"encoder-model{suffix}",
        """encoder (float[B,128,T] audio_signal, int64[B] length)
            => (float[B,1024,N] outputs, int64[B] encoded_lengths) {
            negated = Neg(audio_signal)
            lowest = MaxPool<kernel_shape = [8], strides = [8], ceil_mode = 1>(negated)
            outputs = MatMul(widen, lowest)
            rounded_up = Add(length, seven)
            encoded_lengths = Div(rounded_up, eight)
        }""",
        widen=-np.eye(1024, 128),
        seven=[7],
        eight=[8],
    )
    tones = 50 * _one_hot((1024, 4 + durations), BANDS[:3], [0, 1, 2])
    _decoder(folder / f"decoder_joint-model{suffix}", tones, np.array([-60] * 3 + [0] * (1 + durations)), 3, 2)
    (folder / "vocab.txt").write_text("▁one 0\n▁two 1\n▁three 2\n<blk> 3\n", "utf-8")
    return folder


def write_checkpoint(folder, layers=1, **changes):
    """A TDT in the transformers layout, tiny and with random weights."""
    folder.mkdir(parents=True)
    width, heads, channels, bands, hidden, tokens = 32, 2, 8, 80, 16, 6
    shapes = {
        "encoder.subsampling.linear": (width, channels * bands // 8),
        "encoder_projector": (hidden, width),
        "decoder.embedding": (tokens, hidden),
        "decoder.decoder_projector": (hidden, hidden),
        "joint.head": (tokens + 3, hidden),
    }
    shapes |= {f"encoder.subsampling.layers.{index}": (channels, 1, 3, 3) for index in (0, 2, 5)}
    shapes |= {f"encoder.subsampling.layers.{index}": (channels, channels, 1, 1) for index in (3, 6)}
    layer = {f"norm_{name}": (width,) for name in ("feed_forward1", "self_att", "conv", "feed_forward2", "out")}
    layer |= {f"feed_forward{n}.linear{m}": (width, width) for n in (1, 2) for m in (1, 2)}
    layer |= {f"self_attn.{name}_proj": (width, width) for name in ("q", "k", "v", "o", "relative_k")}
    layer |= {"conv.pointwise_conv1": (2 * width, width, 1), "conv.pointwise_conv2": (width, width, 1)}
    layer |= {"conv.depthwise_conv": (width, 1, 9), "conv.norm": (width,)}
    shapes |= {f"encoder.layers.0.{name}": shape for name, shape in layer.items()}
    shapes = {f"{n}.weight": s for n, s in shapes.items()} | {f"{n}.bias": s[:1] for n, s in shapes.items()}
    shapes |= {f"encoder.layers.0.self_attn.bias_{name}": (heads, width // heads) for name in "uv"}
    shapes |= {f"encoder.layers.0.conv.norm.running_{name}": (width,) for name in ("mean", "var")}
    shapes |= {f"decoder.lstm.weight_{name}_l0": (4 * hidden, hidden) for name in ("ih", "hh")}
    shapes |= {f"decoder.lstm.bias_{name}_l0": (4 * hidden,) for name in ("ih", "hh")}
    random = np.random.default_rng(0)
    tensors = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    tensors["encoder.layers.0.self_attn.relative_k_proj.bias"] *= 0  # the real layer has none
    tensors |= {name: 1 + tensor for name, tensor in tensors.items() if "norm" in name and name.endswith("weight")}
    tensors["encoder.layers.0.conv.norm.running_var"] = np.ones(width, np.float32)
    first = {name: tensor for name, tensor in tensors.items() if name.startswith("encoder.layers.0.")}
    tensors |= {name.replace(".0.", f".{n}.", 1): tensor for name, tensor in first.items() for n in range(1, layers)}
    save_file(tensors, folder / "model.safetensors")
    encoder = {
        "hidden_size": width,
        "num_attention_heads": heads,
        "num_hidden_layers": layers,
        "num_mel_bins": bands,
        "scale_input": False,
    }
    encoder |= {"intermediate_size": width, "subsampling_conv_channels": channels, "num_key_value_heads": heads}
    config = {
        "vocab_size": tokens,
        "pad_token_id": 0,
        "model_type": "parakeet_tdt",
        "encoder_config": encoder,
        "blank_token_id": tokens - 1,
    }
    config |= {"durations": [0, 1, 2], "num_decoder_layers": 1, "decoder_hidden_size": hidden}
    (folder / "config.json").write_text(json.dumps(config | changes))
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": {f"▁w{n}": n for n in range(tokens - 1)}}}))
    return folder


def write_voice(path):
    """A voice is the pitches that it uses, so speakers with different words of `tests.scripted` are told apart."""
    text = """voice (float[1,T,80] feats) => (float[1,80] embs) {
        peaks = ReduceMax<axes = [1], keepdims = 0>(feats)
        highest = ReduceMax(peaks)
        relative = Div(peaks, highest)
        raised = Sub(relative, noise)
        embs = Relu(raised)
    }"""
    _save(path, text, noise=0.75)
    return path
