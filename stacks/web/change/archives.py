"""A revision as a zip. Its manifest says what each file is for, so that an upload brings the same revision back."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import replace

from resources.values import Values
from stacks.engine.evaluate.programs import limits
from stacks.hot import Invalid, Problem, parse_environment
from stacks.operations.stacks.reading import INLINE, Reading, as_yaml
from stacks.web.change.draft import Draft, File, Use, files_of

MANIFEST = "anneal-revision.json"
PARAMETERS = "parameters"  # the use, in a manifest, of the file with the parameters that were given beside the files


def packed(reading: Reading) -> bytes:
    """Return a zip of a revision's files as they were given, and of its parameters that are not hidden."""
    hidden = {name for name, setting in reading.settings().items() if setting.declared.hidden}
    given = {name: value for name, value in reading.source.parameters.items() if name not in hidden}
    files = files_of(reading.source)
    if given:
        files.append(File("parameters.yaml", as_yaml({"parameters": given}), PARAMETERS))
    content, manifest = io.BytesIO(), {}
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            entry = _entry_name("environment.yaml" if file.name == INLINE else file.name, archive)
            archive.writestr(entry, file.text)
            manifest[entry] = {"name": file.name, "use": file.use}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
    return content.getvalue()


def unpacked(uploaded: Mapping[str, str]) -> Draft:
    """Return the draft of the revision whose files, with their manifest, were uploaded. Raises `Invalid`."""
    try:
        manifest = json.loads(uploaded[MANIFEST])
        listed = {entry: (str(file["name"]), str(file["use"])) for entry, file in manifest.items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Invalid(
            [Problem("this list of a revision's files is damaged", MANIFEST, suggestion="Leave it out.")]
        ) from None
    files: list[File] = []
    given: Values = {}
    for entry in (entry for entry in {**listed, **uploaded} if entry in uploaded and entry != MANIFEST):
        name, use = listed.get(entry, (entry, Use.FILE))
        if use == PARAMETERS:
            given = parse_environment(uploaded[entry], entry, limits()).get("parameters") or {}
        else:
            files.append(File(name, uploaded[entry], use))
    draft = Draft(files=tuple(files))
    return replace(draft, typed=Draft.of(replace(draft.without_parameters(None), parameters=given)).typed)


def _entry_name(name: str, archive: zipfile.ZipFile) -> str:
    """Return a name that is inside the archive, whatever the file's own name says, and not yet taken."""
    path = name.partition("://")[2] or name
    entry = "/".join(part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")) or "file"
    while entry in archive.NameToInfo or entry == MANIFEST:
        entry = f"_{entry}"
    return entry
