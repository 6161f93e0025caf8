"""Print one peer's transcript of a 16 kHz WAV. `compare.py` runs this in the peers' environment.

python peer.py FOLDER (onnx-asr-int8 | onnx-asr-fp32 | faster-whisper) THREADS (vad | whole) WAV
"""

import sys
from importlib.metadata import distribution
from pathlib import Path


def onnx_asr_text(folder: Path, precision: str, threads: int, vad: bool, wav: str) -> str:
    import onnx_asr
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    quantization = "int8" if precision == "int8" else None
    model = onnx_asr.load_model("nemo-conformer-tdt", folder / "onnx", quantization=quantization, sess_options=options)
    if not vad:
        return model.recognize(wav)
    silero = onnx_asr.load_vad("silero", str(distribution("silero-vad").locate_file("silero_vad/data")))
    return " ".join(segment.text for segment in model.with_vad(silero).recognize(wav))


def whisper_text(folder: Path, threads: int, vad: bool, wav: str) -> str:
    from faster_whisper import WhisperModel

    model = WhisperModel(str(folder / "whisper-small"), "cpu", compute_type="int8", cpu_threads=threads)
    segments, _ = model.transcribe(wav, language="en", vad_filter=vad)
    return " ".join(segment.text for segment in segments)


if __name__ == "__main__":
    folder, peer, threads, mode, wav = sys.argv[1:]
    if peer == "faster-whisper":
        print(whisper_text(Path(folder), int(threads), mode == "vad", wav))
    else:
        print(onnx_asr_text(Path(folder), peer.removeprefix("onnx-asr-"), int(threads), mode == "vad", wav))
