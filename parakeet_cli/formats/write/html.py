"""Writing the HTML page, with the transcript's data inside it."""

import hashlib
import json
import os
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from parakeet_cli.events import Transcript
from parakeet_cli.formats.write.json_formats import document_of
from parakeet_cli.formats.write.writer import WholeWriter
from parakeet_cli.page import page_of
from parakeet_cli.text.disfluencies import filler_pattern


class HtmlWriter(WholeWriter):
    def _whole(self, transcript: Transcript) -> str:
        file = PurePath(self._info.file or "Transcript")
        document = document_of(transcript)
        data = {
            # The browser keeps corrections under the first of these, and earlier releases kept them under the others.
            "id": _hash([document["segments"], document["gaps"]]),
            "secondVersionId": _hash([[(w.text, w.start, w.end) for w in transcript.words], document["gaps"]]),
            "firstVersionId": _hash(_as_first_stored(document)),
            "name": file.stem,
            "fillers": filler_pattern(transcript.language or "en"),
            "links": [*([quote(os.fsencode(self._info.copy))] if self._info.copy else []), *self._links()],
            "hasCopy": bool(self._info.copy),
            "hasPicture": self._info.has_picture,
            "document": document,
        }
        return page_of(self._style.title or file.name, transcript.language or "", data)

    def _links(self) -> list[str]:
        """Return where the page looks for the recording: at its relative path, and then beside the page.

        If a file of that name is already beside the page, it is either the same file or another recording, so it is
        left out.
        """
        if (media := self._info.media) is None or media == "standard input":
            return []
        try:
            link = quote(os.fsencode(PurePath(os.path.relpath(media, self._info.folder or ".")).as_posix()))
        except ValueError:  # they are on different drives
            link = Path(media).absolute().as_uri()
        is_name_taken = self._info.folder and os.path.exists(Path(self._info.folder, PurePath(media).name))
        return [link] if is_name_taken else list(dict.fromkeys([link, link.rpartition("/")[2]]))


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _as_first_stored(document: dict[str, Any]) -> dict[str, Any]:
    """Reduce the document to the fields of version 1, which stored corrections under a hash of those."""

    def without(record: dict[str, Any], *names: str) -> dict[str, Any]:
        return {name: value for name, value in record.items() if name not in names}

    gaps = [gap | ({"dropped": True} if gap["reason"] == "dropped" else {}) for gap in document["gaps"]]
    segments = [without(segment, "crc", "eou_probability") for segment in document["segments"]]
    return without(document, "part", "recordings") | {"gaps": gaps, "segments": segments}
