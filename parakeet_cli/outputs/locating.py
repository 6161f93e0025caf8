"""Finding the recording of a saved transcript, and no other."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePath

from parakeet_cli.audio.recording import open_recording
from parakeet_cli.errors import InputError
from parakeet_cli.events import Transcript
from parakeet_cli.formats.style import JSON, MEDIA
from parakeet_cli.options import Selection
from parakeet_cli.outputs.records import RECORDING, OutputRecord, file_ids_of
from parakeet_cli.outputs.status import transcript_record
from parakeet_cli.system.identity import identify
from parakeet_cli.units import SAMPLE_RATE

_SLACK_SECONDS = 2.0  # by which the length in a header may be off


def recordings_of(saved: Path, transcript: Transcript) -> list[Path]:
    """Return the recording, or each side of a conversation. Raises InputError if one is missing or has changed."""
    recorded = (transcript_record(saved, transcript.recordings) or OutputRecord({})).inputs.get(RECORDING, [])
    wanted = file_ids_of(transcript.recordings) or recorded
    names = [named.file for named in transcript.recordings] or [transcript.file or ""] * len(wanted)
    if not wanted:
        return [_by_name_and_length(saved, transcript)]
    found = []
    for name, file in zip(names, wanted, strict=True):
        places = [*_places(saved, name), *(Path(known.path) for known in recorded if known.sha256 == file.sha256)]
        same_size = (path for path in _with_neighbours(places) if _size(path) == file.size)
        if not (path := next((path for path in same_size if identify(path, recorded).sha256 == file.sha256), None)):
            raise _not_found(saved, name, next(filter(os.path.isfile, places), None))
        found.append(path)
    return found


def _by_name_and_length(saved: Path, transcript: Transcript) -> Path:
    """Find the recording of subtitles or older JSON, which have no hash. `a.mkv` fits `a.srt` and `a.en.srt`."""
    if transcript.part.get("sides") == "files":
        raise InputError(f"{saved} does not name the sides of its conversation; transcribe it again")
    stems = saved.stem, Path(saved.stem).stem
    beside = sorted(path for path in _with_neighbours([saved]) if path.suffix[1:].lower() in MEDIA)
    places = [*_places(saved, transcript.file or ""), *(path for stem in stems for path in beside if path.stem == stem)]
    is_whole = saved.suffix.lower() == JSON[0] and transcript.file and not transcript.part.keys() & {"end", "track"}
    last_start = max((segment.start for segment in transcript.segments), default=0)

    def fits(seconds: float) -> bool:
        return (abs(seconds - transcript.duration) if is_whole else last_start - seconds) < _SLACK_SECONDS

    for path in filter(os.path.isfile, places):
        with closing(open_recording(path, Selection())) as recording:  # a header's length may be only an estimate
            if (
                not recording.duration
                or fits(recording.duration)
                or fits(sum(map(len, recording.mono())) / SAMPLE_RATE)
            ):
                return path
    raise _not_found(saved, transcript.file, next(filter(os.path.isfile, places), None))


def _places(saved: Path, name: str) -> list[Path]:
    """List where a recording of this name may be: beside the transcript, below a folder above it, or here."""
    above = Path(os.path.abspath(saved)).parents
    return [saved.parent / PurePath(name).name, *(folder / name for folder in above), Path(name)] if name else []


def _with_neighbours(places: list[Path]) -> Iterator[Path]:
    """Yield the places, and then the files beside them, in case the recording has been renamed."""
    yield from places
    for folder in dict.fromkeys(place.parent for place in places):
        with suppress(OSError):
            yield from sorted(folder.iterdir())


def _size(path: Path) -> int | None:
    return os.path.getsize(path) if os.path.isfile(path) else None


def _not_found(saved: Path, name: str | None, other: Path | None) -> InputError:
    if other:
        other = other.relative_to(Path.cwd()) if other.is_relative_to(Path.cwd()) else other
        cause = f"{other} has changed since {saved} was made, or is another recording"
        return InputError(f"{cause}; put the right one beside the transcript, or transcribe it again")
    return InputError(f"cannot find {name or 'the recording'} for {saved}; put it in the same folder")
