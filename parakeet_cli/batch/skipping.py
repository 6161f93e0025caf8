"""`skip_existing`: which outputs are still to be made, and whether from the recording or from its saved JSON."""

import logging
from dataclasses import replace
from pathlib import Path, PurePath

from parakeet_cli.batch import saving, sources
from parakeet_cli.batch.sources import RECORDING, TRANSCRIPT
from parakeet_cli.batch.task import Task
from parakeet_cli.errors import InputError, NoTranscriptError
from parakeet_cli.formats.read import read_transcripts

_EDITED = "but has been edited; only `overwrite` replaces it"
_log = logging.getLogger(__name__)


def unfinished(task: Task) -> Task:
    """With the outputs that are missing or out of date. If they can come from saved JSON, that is among its sources."""
    if not (saved := _saved_json(task)):
        return _with_outputs_to_make(task)
    made_from = dict(task.made_from)
    if sources.changed_roles(saved, task.made_from):
        _log.warning("%s is from before %s changed, %s", saved, task.source, _EDITED)
        made_from = {}
    elif saving.is_incomplete(saved):
        _log.warning("%s is from a damaged recording, %s", saved, _EDITED)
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
            changed = [
                str(task.made_from[role].path.name) for role in sorted(sources.changed_roles(path, task.made_from))
            ]
            follows_json = "json" in outputs and RECORDING in task.made_from and sources.has_role(path, TRANSCRIPT)
            if not ((changed or follows_json) and sources.is_untouched(path)):
                if changed:
                    _log.warning("%s is from before %s changed, %s", path, changed[0], _EDITED)
                elif saving.is_incomplete(path):
                    _log.warning("%s is from a damaged recording, %s", path, _EDITED)
                continue
        outputs[kind] = path
    return replace(task, outputs=outputs)
