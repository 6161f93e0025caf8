"""The extensions by which recordings and saved transcripts are known in a folder."""

from parakeet_cli.audio.decode import headerless
from parakeet_cli.formats.style import SUBTITLE_FORMATS

MEDIA = frozenset(
    """3g2 3ga 3gp 3gpp aa3 aac ac3 adts aif aifc aiff amr ape asf au avi awb bw64 bwf caf dff divx dsf dss dts dv dvf
    eac3 ec3 f4a f4b f4v flac flv gsm m2t m2ts m4a m4b m4r m4v mka mkv mov mp1 mp2 mp3 mp4 mpa mpc mpeg mpg mpga msv mts
    mxf nut oga ogg ogm ogv ogx oma opus qcp qt qta ra rf64 rm rmvb shn snd sph spx tak tod ts tta vob voc vro w64 wav
    wave weba webm wma wmv wtv wv""".split()  # noqa: SIM905
).union(headerless.EXTENSIONS)
JSON = (".json", ".jsonl")
SUBTITLES = tuple(SUBTITLE_FORMATS)
