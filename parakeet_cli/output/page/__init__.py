"""HTML: one page that plays the recording beside its words, and lets them be corrected. It needs no network."""

import hashlib
import json
import os
from html import escape
from importlib.resources import files
from pathlib import Path, PurePath
from string import Template
from urllib.parse import quote

from parakeet_cli.events import Transcript
from parakeet_cli.output.paragraphs import paragraph_starts
from parakeet_cli.output.records import document_of
from parakeet_cli.output.writer import WholeWriter

# They share one scope, and each uses only those before it.
_SCRIPTS = ("words", "transcript", "files", "storage", "text", "player", "editing", "tools")
_VIDEOS = ".3g2 .3gp .avi .dv .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .vob .webm .wmv"


class HtmlWriter(WholeWriter):
    def _whole(self, transcript: Transcript) -> str:
        file, assets, document = PurePath(self._info.file or "Transcript"), files(__name__), document_of(transcript)
        data = {
            "id": hashlib.sha256(json.dumps(document).encode()).hexdigest(),  # under which the browser keeps the edits
            "name": file.stem,
            "links": self._links(),
            "isVideo": file.suffix.lower() in _VIDEOS.split(),
            "paragraphStarts": paragraph_starts(transcript.segments),
            "document": document,
        }
        return Template((assets / "page.html").read_text("utf-8")).substitute(
            language=escape(transcript.language or ""),
            title=escape(file.name),
            data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
            style=(assets / "page.css").read_text("utf-8"),
            script="\n".join((assets / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        )

    def _links(self) -> list[str]:
        """Relative, so that the page and its recording can be moved together; or else beside the page."""
        if (media := self._info.media or self._info.file) is None or media == "standard input":
            return []
        try:
            link = quote(os.fsencode(PurePath(os.path.relpath(media, self._info.folder or ".")).as_posix()))
        except ValueError:  # they are on different drives
            link = Path(media).absolute().as_uri()
        return list(dict.fromkeys([link, link.rpartition("/")[2]]))
