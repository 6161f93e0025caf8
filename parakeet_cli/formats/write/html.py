"""HTML: a transcript as the page needs it."""

import hashlib
import json
import os
from pathlib import Path, PurePath
from urllib.parse import quote

from parakeet_cli.events import Transcript
from parakeet_cli.formats.write.paragraphs import paragraph_starts
from parakeet_cli.formats.write.records import document_of
from parakeet_cli.formats.write.writer import WholeWriter
from parakeet_cli.page import page_of

_VIDEOS = ".3g2 .3gp .avi .dv .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv"


class HtmlWriter(WholeWriter):
    def _whole(self, transcript: Transcript) -> str:
        file, document = PurePath(self._info.file or "Transcript"), document_of(transcript)
        data = {
            "id": hashlib.sha256(json.dumps(document).encode()).hexdigest(),  # under which the browser keeps the edits
            "name": file.stem,
            "links": self._links(),
            "isVideo": file.suffix.lower() in _VIDEOS.split(),
            "paragraphStarts": paragraph_starts(transcript.segments),
            "document": document,
        }
        return page_of(file.name, transcript.language or "", data)

    def _links(self) -> list[str]:
        """Relative, so that the page and its recording can be moved together; or else beside the page."""
        if (media := self._info.media or self._info.file) is None or media == "standard input":
            return []
        try:
            link = quote(os.fsencode(PurePath(os.path.relpath(media, self._info.folder or ".")).as_posix()))
        except ValueError:  # they are on different drives
            link = Path(media).absolute().as_uri()
        return list(dict.fromkeys([link, link.rpartition("/")[2]]))
