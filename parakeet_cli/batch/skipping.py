"""`skip_existing`: which outputs are still to be made, and whether from the recording or from its saved JSON."""

import logging
from dataclasses import replace
from pathlib import Path, PurePath

from parakeet_cli.batch import saving, sources
from parakeet_cli.batch.sources import RECORDING, TRANSCRIPT
from parakeet_cli.batch.task import Task
from parakeet_cli.errors import InputError, NoTranscriptError
from parakeet_cli.formats.read import read_transcripts

_log = logging.getLogger(__name__)


def unfinished(task: Task) -> Task:
    """With the outputs that are missing or out of date. If they can come from saved JSON, that is among its sources."""
    if not (saved := _saved_json(task)):
        return _with_outputs_to_make(task)
    is_outdated = bool(sources.changed_roles(saved, task.made_from))
    _warn_if_faulty(saved, str(task.source) if is_outdated else None)
    made_from = {} if is_outdated else dict(task.made_from)
    others = {kind: path for kind, path in task.outputs.items() if path != saved}
    made_from |= sources.sources_at({TRANSCRIPT: saved})
    rest = _with_outputs_to_make(replace(task, outputs=others, made_from=made_from))
    return rest if not rest.outputs or _is_its_transcript(saved, task) else replace(rest, made_from=task.made_from)


def _saved_json(task: Task) -> Path | None:
    """Beside the outputs, whether it was asked for this time or not. None if transcribing again is better."""
    beside = (path.with_suffix(".json") for path in task.outputs.values() if path and not saving.is_stream(path))
    path = task.outputs.get("json") or next(beside, None)
    if RECORDING not in task.made_from or not path or not saving.is_done(path):
        return None
    is_outdated = sources.changed_roles(path, task.made_from) or sources.options_of(path) != task.settings.fingerprint
    return None if is_outdated and sources.has_role(path, RECORDING) and sources.is_untouched(path) else path


def _is_its_transcript(saved: Path, task: Task) -> bool:
    try:
        names = [PurePath(transcript.file or "").name for transcript in read_transcripts(saved, warn=False)]
    except InputError as error:
        return not isinstance(error, NoTranscriptError)  # a slip in a correction has to be reported
    return names == [task.source.name] or sources.has_role(saved, RECORDING)


def _with_outputs_to_make(task: Task) -> Task:
    outputs: dict[str, Path | None] = {}
    for kind, path in sorted(task.outputs.items(), key=lambda item: item[0] != "json"):
        if path and saving.is_done(path):
            changed = [task.made_from[role].path.name for role in sorted(sources.changed_roles(path, task.made_from))]
            follows_json = "json" in outputs and RECORDING in task.made_from and sources.has_role(path, TRANSCRIPT)
            if not ((changed or follows_json) and sources.is_untouched(path)):
                _warn_if_faulty(path, changed[0] if changed else None)
                continue
        outputs[kind] = path
    return replace(task, outputs=outputs)


def _warn_if_faulty(kept: Path, changed_source: str | None) -> None:
    if changed_source or saving.is_incomplete(kept):
        origin = f"before {changed_source} changed" if changed_source else "a damaged recording"
        _log.warning("%s is from %s, but has been edited; only `overwrite` replaces it", kept, origin)
