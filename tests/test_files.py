import errno
import os
from unittest.mock import patch

import pytest

from neurorules.errors import FileError, SettingError
from neurorules.files import check_ending, decode, replacing, write_text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_alike_however_it_was_saved(encoding, line_end):
    text = "city(café).\nprice('€5').\n"
    assert decode(text.replace("\n", line_end).encode(encoding), "a.nr") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["€5", "£", "°C", "ÉÉ", "“x”", "½", "a.", "?,?"])
def test_short_text_that_is_rich_in_symbols_is_not_misread(encoding, word):
    for text in (word, f"{word}\n", f":- a('{word}').\n", f'"{word}",,1\n' * 50):
        assert decode(text.encode(encoding), "a.nr") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shift", range(3))
def test_long_text_is_not_cut_inside_a_character_or_a_line_end(encoding, shift):
    text = "x" * shift + "city('é😀東').\n" * 20_000
    assert decode(text.replace("\n", "\r\n").encode(encoding), "a.nr") == text


def test_any_other_encoding_is_read_when_it_is_named():
    assert decode("Łódź".encode("cp1250"), "a.nr", "windows-1250") == "Łódź"
    with pytest.raises(FileError, match="not a text file in utf-8"):
        decode("Łódź".encode("cp1250"), "a.nr", "utf-8")
    for name in ("klingon", "zip"):
        with pytest.raises(SettingError, match=f"there is no encoding '{name}'"):
            decode(b"a.", "a.nr", name)


def test_binary_data_is_refused_by_name():
    with pytest.raises(FileError, match=r"a\.nr: this is not a text file"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "a.nr")


def test_a_full_disk_or_an_interrupt_leaves_the_old_file(tmp_path):
    path = tmp_path / "rules.nr"
    path.write_text("old")
    full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    with patch("os.fsync", side_effect=full), pytest.raises(FileError, match="no space left"):
        write_text(path, "new")
    with pytest.raises(KeyboardInterrupt), replacing(path):
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("rules.nr", "old")]


def test_writing_keeps_a_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real.nr", tmp_path / "link.nr"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_only_an_ending_that_promises_another_format_is_refused():
    for name in ("a.pl", "a.NR", "a.txt", "a", "/dev/stdout"):
        check_ending(name, "a program", ".nr", ".pl")
    with pytest.raises(SettingError, match=r"a\.SVG: a program goes in a \.nr file, not in a \.svg file"):
        check_ending("a.SVG", "a program", ".nr", ".pl")
