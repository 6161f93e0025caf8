"""Print one peer's transcript of a 16 kHz WAV, or of what ffmpeg makes of another file.

    python peer.py FOLDER PEER THREADS (vad | whole) RECORDING

`compare.py` runs this in the peers' environment.
"""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path


def silero_folder() -> Path:
    return Path(str(distribution("silero-vad").locate_file("silero_vad/data")))


def pieces(wav: str, vad: bool) -> list:
    """Cut the speech with sherpa-onnx's Silero VAD, for the peers that take one utterance at a time."""
    import sherpa_onnx
    import soundfile

    samples, _ = soundfile.read(wav, dtype="float32")
    if not vad:
        return [samples]
    config = sherpa_onnx.VadModelConfig(sherpa_onnx.SileroVadModelConfig(str(silero_folder() / "silero_vad.onnx")))
    detector, found = sherpa_onnx.VoiceActivityDetector(config, buffer_size_in_seconds=100), []
    for at in range(0, len(samples), 512):
        detector.accept_waveform(samples[at : at + 512])
    detector.flush()
    while not detector.empty():  # with a margin, which the model needs
        start = detector.front.start
        found.append(samples[max(start - 3200, 0) : start + len(detector.front.samples) + 3200])
        detector.pop()
    return found


def sherpa_text(folder: Path, threads: int, vad: bool, wav: str) -> str:
    import sherpa_onnx

    names = "encoder.int8.onnx", "decoder.int8.onnx", "joiner.int8.onnx", "tokens.txt"
    files = [str(folder / "onnx" / "sherpa" / name) for name in names]
    model, texts = sherpa_onnx.OfflineRecognizer.from_transducer(*files, threads, model_type="nemo_transducer"), []
    for piece in pieces(wav, vad):
        stream = model.create_stream()
        stream.accept_waveform(16_000, piece)
        model.decode_stream(stream)
        texts.append(stream.result.text)
    return " ".join(texts)


def ggml_text(folder: Path, threads: int, vad: bool, wav: str) -> str:
    import transcribe_cpp

    with (
        transcribe_cpp.Model(folder / "q8_0.gguf", backend="cpu") as model,
        model.session(n_threads=threads) as session,
    ):
        return " ".join(session.run(piece).text for piece in pieces(wav, vad))


def onnx_asr_text(folder: Path, precision: str, threads: int, vad: bool, wav: str) -> str:
    import onnx_asr
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    quantization = "int8" if precision == "int8" else None
    model = onnx_asr.load_model("nemo-conformer-tdt", folder / "onnx", quantization=quantization, sess_options=options)
    if not vad:
        return model.recognize(wav)
    silero = onnx_asr.load_vad("silero", str(silero_folder()))
    return " ".join(segment.text for segment in model.with_vad(silero).recognize(wav))


if __name__ == "__main__":
    folder, peer, threads, mode, wav = sys.argv[1:]
    if not wav.endswith(".wav"):  # as the peers' manuals advise
        subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", wav, "-ar", "16000", "-ac", "1", f"{wav}.wav"], check=True)
        wav += ".wav"
    others = {"sherpa-onnx": sherpa_text, "transcribe-cpp": ggml_text}
    if peer in others:
        print(others[peer](Path(folder), int(threads), mode == "vad", wav))
    else:
        print(onnx_asr_text(Path(folder), peer.removeprefix("onnx-asr-"), int(threads), mode == "vad", wav))
