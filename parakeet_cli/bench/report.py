"""A run's figures, as JSON fields and as tables."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from parakeet_cli.bench.dataset import Item
from parakeet_cli.bench.measure import Measured, cpu_name
from parakeet_cli.bench.scoring import Errors, match_turns, score, without_cuts
from parakeet_cli.bench.speakers import ends_of, score_speakers

Figures = dict[str, Any]
Table = tuple[list[str] | None, list[list[str]]]
_STAGES = ("features", "encoder", "decoder")
_WORST_FILES = 5


def figures(items: Sequence[Item], measured: Measured, language: str | None) -> Figures:
    audio = sum(outcome.seconds for outcome in measured.outcomes)
    result = {
        "model": measured.model,
        "precision": measured.setup.precision,
        "device": measured.setup.device,
        "backend": measured.setup.backend,
        "batch_size": measured.batch_size,
        "gpu_memory_mb": measured.gpu_memory_mb and round(measured.gpu_memory_mb),
        "cpu": cpu_name(),
        "threads": measured.setup.threads,
        "files": len(items),
        "audio_seconds": round(audio, 3),
        "load_seconds": round(measured.load_seconds, 3),
        "run_seconds": round(measured.run_seconds, 3),
        "times_real_time": round(audio / measured.run_seconds, 2),
        "times_real_time_with_load": round(audio / (measured.run_seconds + measured.load_seconds), 2),
        "stage_seconds": {stage: round(measured.stage_seconds.get(stage, 0), 3) for stage in _STAGES},
        "peak_memory_mb": measured.peak_memory_mb and round(measured.peak_memory_mb),
        "encoded_share": round(measured.encoded_seconds / (audio or 1), 4),
        "repaired_share": round(measured.repaired_seconds / (audio or 1), 4),
        "gaps": sum(outcome.gaps for outcome in measured.outcomes),
    }
    result |= _accuracy(items, measured, language) | _speakers(items, measured) | _word_times(measured)
    return result | (_turns(items, measured) if measured.live else {})


def _word_times(measured: Measured) -> Figures:
    errors = [error for outcome in measured.outcomes for error in outcome.start_errors]
    if not errors:
        return {}
    found = [error for error in errors if error is not None]
    median = round(float(np.median(found)), 3) if found else None
    return {"aligned_share": round(len(found) / len(errors), 4), "word_start_error_seconds": median}


def _speakers(items: Sequence[Item], measured: Measured) -> Figures:
    scored = [
        (outcome.labelled, item.turns) for item, outcome in zip(items, measured.outcomes, strict=True) if item.turns
    ]
    if not scored:
        return {}
    wrong, count = np.sum([score_speakers(words, turns) for words, turns in scored], axis=0).tolist()
    misses = [len({w.speaker for w in words}) - len({turn.speaker for turn in turns}) for words, turns in scored]
    return {
        "speaker_words": count,
        "wrong_speaker": round(100 * wrong / max(count, 1), 2),
        "speaker_count_error": round(float(np.abs(misses).mean()), 2),
    }


def _accuracy(items: Sequence[Item], measured: Measured, language: str | None) -> Figures:
    scored = [
        (item, score(item.text, " ".join(outcome.texts), item.language or language))
        for item, outcome in zip(items, measured.outcomes, strict=True)
        if item.text is not None
    ]
    if not scored:
        return {}
    total = sum((errors for _, errors in scored), Errors())
    worst = sorted((pair for pair in scored if pair[1].wer), key=lambda pair: -pair[1].wer)[:_WORST_FILES]
    files = [{"file": str(item.path), "wer": round(errors.wer, 2), **asdict(errors)} for item, errors in worst]
    return {"scored_files": len(scored), "wer": round(total.wer, 2), **asdict(total), "worst_files": files}


def _turns(items: Sequence[Item], measured: Measured) -> Figures:
    true_ends = [ends_of(item.turns or ()) if item.turn_ends is None else item.turn_ends for item in items]
    matched: list[tuple[float, float]] = []
    markers = cuts = 0
    for ends, outcome in zip(true_ends, measured.outcomes, strict=True):
        between_turns = without_cuts(ends, outcome.word_starts, outcome.markers)
        matched += match_turns(ends, between_turns)
        markers += len(outcome.markers)
        cuts += len(outcome.markers) - len(between_turns)
    waits = [wait for wait, _ in matched]
    delays = [delay for _, delay in matched]
    turns = sum(map(len, true_ends))
    median, slow = np.percentile(delays, [50, 90]).round(3).tolist() if delays else (None, None)
    return {
        "turns": turns,
        "missed_markers": turns - len(delays),
        "extra_markers": markers - len(delays),
        "cuts_per_100_turns": round(100 * cuts / max(turns, 1), 1),
        "wait_median_seconds": round(float(np.median(waits)), 3) if waits else None,
        "wait_mean_seconds": round(float(np.mean(waits)), 3) if waits else None,
        "delay_median_seconds": median,
        "delay_p90_seconds": slow,
    }


_ROWS: tuple[tuple[str, str, Callable[[Any], str]], ...] = (
    ("model", "model", str),
    ("precision", "precision", str),
    ("device", "device", str),
    ("back end", "backend", str),
    ("batch size", "batch_size", str),
    ("CPU", "cpu", str),
    ("threads", "threads", str),
    ("files", "files", str),
    ("audio", "audio_seconds", "{:.1f} s".format),
    ("load", "load_seconds", "{:.2f} s".format),
    ("run", "run_seconds", "{:.2f} s".format),
    *((f"  {stage}, all workers", "stage_seconds", f"{{0[{stage}]:.2f}} s".format) for stage in _STAGES),
    ("times real time", "times_real_time", "{:.1f}x".format),
    ("  with the load", "times_real_time_with_load", "{:.1f}x".format),
    ("peak memory", "peak_memory_mb", "{} MB".format),
    ("GPU memory", "gpu_memory_mb", "{} MB".format),
    ("audio encoded", "encoded_share", "{:.1%}".format),
    ("audio repaired", "repaired_share", "{:.1%}".format),
    ("gaps", "gaps", str),
    ("WER", "wer", "{:.2f}%".format),
    ("  files with a reference", "scored_files", str),
    ("  reference words", "words", str),
    ("  substitutions", "substitutions", str),
    ("  deletions", "deletions", str),
    ("  insertions", "insertions", str),
    ("  longest run of lost words", "longest_lost_run", str),
    ("wrong speaker", "wrong_speaker", "{:.2f}%".format),
    ("  words", "speaker_words", str),
    ("  mean error of the count", "speaker_count_error", "{:.2f}".format),
    ("words aligned", "aligned_share", "{:.1%}".format),
    ("  median error of their starts", "word_start_error_seconds", "{:.3f} s".format),
    ("turns", "turns", str),
    ("  missed markers", "missed_markers", str),
    ("  extra markers", "extra_markers", str),
    ("  cuts for 100 turns", "cuts_per_100_turns", "{:.1f}".format),
    ("  wait, median", "wait_median_seconds", "{:.2f} s".format),
    ("  wait, mean", "wait_mean_seconds", "{:.2f} s".format),
    ("  delay, median", "delay_median_seconds", "{:.2f} s".format),
    ("  delay, 90th percentile", "delay_p90_seconds", "{:.2f} s".format),
)


def tables(runs: Sequence[Figures]) -> list[Table]:
    """Return a table of the figures with a column for each run, and then each run's worst files."""
    rows = [
        [label, *("-" if run[key] is None else show(run[key]) for run in runs)]
        for label, key, show in _ROWS
        if key in runs[0]
    ]
    made: list[Table] = [(["", *(run["label"] for run in runs)] if len(runs) > 1 else None, rows)]
    for run in runs:
        if run.get("worst_files") and run["files"] > 1:
            worst = [[f"{file['wer']:.2f}%", str(file["words"]), file["file"]] for file in run["worst_files"]]
            made.append((["WER", "words", f"worst files {run['label']}"], worst))
    return made
