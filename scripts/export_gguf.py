"""Convert the default model to a q8_0 GGUF for transcribe.cpp, one of the peers in the benchmarks.

    python scripts/export_gguf.py OUT.gguf [CHECKPOINT_FOLDER]

Needs the packages in benchmarks/requirements.txt.
"""

import json
import re
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

# Applied in turn, from the names of transformers to those of transcribe.cpp.
RENAMES = {
    r"^encoder\.subsampling\.layers": "enc.pre_encode.conv",
    r"^encoder\.subsampling\.linear": "enc.pre_encode.out",
    r"^encoder\.layers": "enc.blocks",
    r"feed_forward": "ff",
    r"self_attn?": "attn",
    r"\.relative_k_proj": ".linear_pos",
    r"\.o_proj": ".linear_out",
    r"\.([qkv])_proj": r".linear_\1",
    r"\.bias_([uv])$": r".pos_bias_\1",
    r"wise_conv": "wise",
    r"\.conv\.norm": ".conv.bn",
    r"^encoder_projector": "joint.enc",
    r"^decoder\.decoder_projector": "joint.pred",
    r"^joint\.head": "joint.out",
    r"^decoder\.embedding": "pred.embed",
    r"^decoder\.lstm\.weight_ih_l(\d)": r"pred.lstm.\1.Wx",
    r"^decoder\.lstm\.weight_hh_l(\d)": r"pred.lstm.\1.Wh",
    r"^decoder\.lstm\.bias_ih_l(\d)": r"pred.lstm.\1.bias",
}
SETTINGS = {
    "stt": {"variant": "tdt-0.6b-v3", "parakeet.head_kind": "tdt"},
    "stt.parakeet.encoder": {"n_layers": 24, "d_model": 1024, "n_heads": 8, "d_ff": 4096, "conv_kernel": 9}
    | {"subsampling_factor": 8, "subsampling_channels": 256, "pos_emb_max_len": 5000, "use_bias": False},
    "stt.parakeet.predictor": {"hidden": 640, "n_layers": 2, "vocab": 8193},
    "stt.parakeet.joint": {"hidden": 640, "num_extra_outputs": 5, "activation": "relu"},
    "stt.parakeet.tdt": {"durations": [0, 1, 2, 3, 4], "max_symbols": 10},
    "stt.frontend": {"type": "mel", "num_mels": 128, "sample_rate": 16_000, "n_fft": 512, "win_length": 400}
    | {"hop_length": 160, "window": "hann", "normalize": "per_feature", "dither": 0.0, "pre_emphasis": 0.97}
    | {"f_min": 0.0, "f_max": 8000.0},
    "tokenizer.ggml": {"model": "bpe", "unknown_token_id": 0, "blank_token_id": 8192},
}


def add_settings(writer: gguf.GGUFWriter, source: Path) -> None:
    ids = json.loads((source / "tokenizer.json").read_bytes())["model"]["vocab"]
    pieces = [*sorted(ids, key=ids.get)[:8192], "<blank>"]
    kinds = [3 if piece.startswith("<") else 1 for piece in pieces]  # control, or normal
    vocabulary = {"tokens": pieces, "scores": [0.0] * len(pieces), "token_type": kinds}
    adders = {str: writer.add_string, int: writer.add_uint32, float: writer.add_float32}
    adders |= {bool: writer.add_bool, list: writer.add_array}
    for prefix, settings in [*SETTINGS.items(), ("tokenizer.ggml", vocabulary)]:
        for key, value in settings.items():
            adders[type(value)](f"{prefix}.{key}", value)


def main(out: Path, source: Path | None = None) -> None:
    source = source or Path(
        snapshot_download("nvidia/parakeet-tdt-0.6b-v3", allow_patterns=["*.json", "*.safetensors"])
    )
    writer, tensors = gguf.GGUFWriter(out, "parakeet"), load_file(source / "model.safetensors")
    add_settings(writer, source)
    for name, tensor in tensors.items():
        if "bias_hh" in name or "num_batches" in name:
            continue
        if "bias_ih" in name:
            tensor = tensor + tensors[name.replace("_ih", "_hh")]
        for pattern, replacement in RENAMES.items():
            name = re.sub(pattern, replacement, name)
        if tensor.ndim == 2 and tensor.shape[1] % 32 == 0 and "pos_bias" not in name:  # q8_0 has blocks of 32
            q8 = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(name, gguf.quantize(tensor, q8), raw_dtype=q8)
        else:
            writer.add_tensor(name, tensor.astype(np.float16) if "pointwise" in name else tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
