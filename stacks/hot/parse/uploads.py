"""Uploaded files and zip archives, as bytes by path."""

import io
import posixpath
import stat
import zipfile
import zlib
from collections.abc import Mapping

from stacks.hot.limits import Limits, check_sizes
from stacks.hot.problems import Invalid, Problem

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


def contents(uploads: Mapping[str, bytes], limits: Limits) -> dict[str, bytes]:
    """Returns the uploaded files by path, with zips unpacked, a shared top folder dropped and clutter left out."""
    named = {_tidy(path): data for path, data in uploads.items() if not _is_clutter(path)}
    archives = {path: data for path, data in named.items() if path.lower().endswith(".zip")}
    found = _without_top({path: data for path, data in named.items() if path not in archives})
    check_sizes({path: len(data) for path, data in found.items()}, limits)
    for archive, packed in archives.items():
        for path, data in _without_top(_unzip(archive, packed, found, limits)).items():
            if found.setdefault(path, data) != data:
                raise Invalid([Problem(f"it is in {archive}, and another file of that name was sent too", path)])
    return found


def _unzip(name: str, packed: bytes, others: Mapping[str, bytes], limits: Limits) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            entries = {_tidy(e.filename): e for e in archive.infolist() if _is_file(e)}
            # No more is ever read than an entry declares, so the declared sizes can be trusted.
            sizes = {f"{name}/{path}": entry.file_size for path, entry in entries.items()}
            check_sizes(sizes | {path: len(data) for path, data in others.items()}, limits)
            return {path: _read(archive, entry, name) for path, entry in entries.items()}
    except _DAMAGE:
        raise Invalid([Problem("this is not a zip archive, or it is damaged", name)]) from None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> bytes:
    # zipfile inflates other methods without a bound.
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        hint = "Zip it again with the default settings."
        raise Invalid([Problem("the archive is encrypted, or compressed in an unusual way", name, suggestion=hint)])
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)


def _is_file(entry: zipfile.ZipInfo) -> bool:
    """True for a regular file. A symbolic link is not one: its content is only the name of its target."""
    is_folder = entry.filename.endswith(("/", "\\"))
    return not (is_folder or stat.S_ISLNK(entry.external_attr >> 16) or _is_clutter(entry.filename))


def _is_clutter(path: str) -> bool:
    return any(part in _CLUTTER or part.startswith("._") for part in _tidy(path).split("/"))


def _tidy(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/").lstrip("/"))


def _without_top(files: dict[str, bytes]) -> dict[str, bytes]:
    top = posixpath.commonpath([posixpath.dirname(path) for path in files]) if files else ""
    return {path.removeprefix(f"{top}/"): data for path, data in files.items()}
