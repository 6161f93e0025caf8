"""Export a transformers Parakeet TDT into the ONNX layout that onnx-asr and parakeet-rs read.

    python scripts/export_onnx.py OUT_DIR [MODEL]

Needs the packages in benchmarks/requirements.txt. Writes fp32 graphs, and int8 ones made with
ONNX Runtime's `quantize_dynamic`. OUT_DIR/sherpa gets the int8 ones in sherpa-onnx's layout.
"""

import json
import sys
import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForTDT
from transformers.utils import cached_file


class Encoder(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = model.encoder

    def forward(self, audio_signal: torch.Tensor, length: torch.Tensor) -> tuple[torch.Tensor, ...]:
        mask = torch.arange(audio_signal.shape[2])[None] < length[:, None]
        hidden = self.encoder(audio_signal.transpose(1, 2), attention_mask=mask).last_hidden_state
        return hidden.transpose(1, 2), (length + 7) // 8


class DecoderJoint(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.project, self.decoder, self.joint = model.encoder_projector, model.decoder, model.joint

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        frames, targets, target_length, hidden, cell = inputs
        output, (hidden, cell) = self.decoder.lstm(self.decoder.embedding(targets), (hidden, cell))
        prediction = self.decoder.decoder_projector(output)[:, None]
        scores = self.joint(prediction, self.project(frames.transpose(1, 2))[:, :, None])
        return scores, target_length + 0, hidden, cell


class Decoder(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.decoder = model.decoder

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        targets, target_length, hidden, cell = inputs
        output, (hidden, cell) = self.decoder.lstm(self.decoder.embedding(targets), (hidden, cell))
        return self.decoder.decoder_projector(output).transpose(1, 2), target_length + 0, hidden, cell


class Joiner(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.project, self.joint = model.encoder_projector, model.joint

    def forward(self, frame: torch.Tensor, prediction: torch.Tensor) -> torch.Tensor:
        return self.joint(prediction.transpose(1, 2)[:, None], self.project(frame.transpose(1, 2))[:, :, None])


def export_sherpa(model: torch.nn.Module, exported: Path, out: Path) -> None:
    """The same encoder, with the settings that sherpa-onnx reads from it."""
    out.mkdir(exist_ok=True)
    config, ones = model.config, torch.ones(1, 1, dtype=torch.int32)
    state = torch.zeros(config.num_decoder_layers, 1, config.decoder_hidden_size)
    frame, prediction = torch.randn(1, config.encoder_config.hidden_size, 1), torch.randn(1, state.shape[2], 1)
    parts = {
        "decoder": (Decoder, (ones, ones[0].clone(), state, state.clone())),
        "joiner": (Joiner, (frame, prediction)),
    }
    for name, (network, example) in parts.items():
        torch.onnx.export(network(model).eval(), example, out / f"{name}.onnx", opset_version=17, dynamo=False)
        quantize_dynamic(out / f"{name}.onnx", out / f"{name}.int8.onnx", weight_type=QuantType.QInt8)
    settings = {
        "vocab_size": config.blank_token_id,
        "normalize_type": "per_feature",
        "pred_rnn_layers": config.num_decoder_layers,
        "pred_hidden": config.decoder_hidden_size,
        "subsampling_factor": 8,
        "feat_dim": config.encoder_config.num_mel_bins,
        "model_type": "EncDecRNNTBPEModel",
        "url": "parakeet-tdt",
    }
    encoder = onnx.load(exported / "encoder-model.int8.onnx")
    onnx.helper.set_model_props(encoder, {key: str(value) for key, value in settings.items()})
    onnx.save(encoder, out / "encoder.int8.onnx")
    (out / "tokens.txt").write_bytes((exported / "vocab.txt").read_bytes())


def export_encoder(model: torch.nn.Module, path: Path) -> None:
    example = torch.randn(2, model.config.encoder_config.num_mel_bins, 200), torch.tensor([200, 150])
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        torch.onnx.export(
            Encoder(model).eval(),
            example,
            f"{scratch}/encoder.onnx",
            input_names=["audio_signal", "length"],
            output_names=["outputs", "encoded_lengths"],
            dynamic_axes={"audio_signal": {0: "batch", 2: "hops"}, "length": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
        graph = onnx.load(f"{scratch}/encoder.onnx")  # written as one file for each tensor
    onnx.save(graph, path, save_as_external_data=True, location=f"{path.name}.data")


def export_decoder(model: torch.nn.Module, path: Path) -> None:
    config = model.config
    state = torch.zeros(config.num_decoder_layers, 1, config.decoder_hidden_size)
    frame = torch.randn(1, config.encoder_config.hidden_size, 1)
    ones = torch.ones(1, 1, dtype=torch.int32)
    torch.onnx.export(
        DecoderJoint(model).eval(),
        (frame, ones, ones[0].clone(), state, state.clone()),
        path,
        input_names=["encoder_outputs", "targets", "target_length", "input_states_1", "input_states_2"],
        output_names=["outputs", "prednet_lengths", "output_states_1", "output_states_2"],
        opset_version=17,
        dynamo=False,
    )


def main(out: Path, name: str = "nvidia/parakeet-tdt-0.6b-v3") -> None:
    out.mkdir(parents=True, exist_ok=True)
    model = AutoModelForTDT.from_pretrained(name, attn_implementation="eager").eval()
    export_encoder(model, out / "encoder-model.onnx")
    export_decoder(model, out / "decoder_joint-model.onnx")
    for part in ("encoder-model", "decoder_joint-model"):
        quantize_dynamic(out / f"{part}.onnx", out / f"{part}.int8.onnx", weight_type=QuantType.QUInt8)
    ids = json.loads(Path(cached_file(name, "tokenizer.json")).read_bytes())["model"]["vocab"]
    pieces = sorted(ids, key=ids.get)[: model.config.blank_token_id]
    lines = [f"{piece} {token}\n" for token, piece in enumerate([*pieces, "<blk>"])]
    (out / "vocab.txt").write_text("".join(lines), "utf-8")
    bands = model.config.encoder_config.num_mel_bins
    config = {"model_type": "nemo-conformer-tdt", "features_size": bands, "subsampling_factor": 8}
    (out / "config.json").write_text(json.dumps(config), "utf-8")
    export_sherpa(model, out, out / "sherpa")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
