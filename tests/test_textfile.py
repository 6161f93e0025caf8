import pytest

from parakeet_cli.cli.settings import options_of
from parakeet_cli.errors import ParakeetError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_word_list_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    lines = ["Ben\u00a0Zoof  ", "", "# people", "\tCafe\u0301", "Ben Zoof"]
    (tmp_path / "list").write_bytes(newline.join(lines).encode(encoding))
    assert options_of({"hotword_files": [tmp_path / "list"], "hotword_phrases": ["extra"]}).hotwords == (
        "Ben Zoof",
        "Café",
        "extra",
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [("Café\n".encode("cp1252"), "save it as UTF-8"), (b"abcd\0", "NUL"), (b"a" * 3_000_000, "over 2 MB")],
    ids=["cp1252", "binary", "huge"],
)
def test_a_list_that_cannot_be_read_gets_its_cause(tmp_path, data, cause):
    (tmp_path / "list").write_bytes(data)
    with pytest.raises(ParakeetError, match=cause):
        options_of({"hotword_files": [tmp_path / "list"], "hotword_phrases": []})
