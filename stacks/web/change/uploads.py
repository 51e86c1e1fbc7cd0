"""Lays uploaded files, a folder or a zip over a draft."""

import contextlib
import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from django.http import HttpRequest

from stacks.engine.evaluate.programs import limits, load_program
from stacks.hot import Invalid, Problem, Source, named_files, parse_environment
from stacks.hot.parse.bundle import Bundle, unpack
from stacks.hot.parse.files import looks_like_template
from stacks.hot.parse.naming import template_urls
from stacks.web.change.archives import MANIFEST, unpacked
from stacks.web.change.draft import Draft, File, Use


def uploaded(request: HttpRequest) -> tuple[Bundle, str]:
    """Return the upload, and the name of the folder or the zip that it came in, if any. Raises `Invalid`.

    Django keeps only a file's last name, so the page sends a folder's paths beside the files.
    """
    files, paths = request.FILES.getlist("upload"), request.POST.get("paths", "").splitlines()
    if not files:
        raise Invalid([Problem("no file was sent", suggestion="Choose files, a folder or a zip.")])
    names = paths if len(paths) == len(files) else [file.name or "file" for file in files]
    bundle = unpack({name: file.read() for name, file in zip(names, files, strict=True)}, limits())
    if len(names) == 1 and names[0].lower().endswith(".zip"):
        return bundle, posixpath.basename(names[0])[: -len(".zip")]
    return bundle, posixpath.basename(posixpath.commonpath([posixpath.dirname(name).lstrip("/") for name in names]))


def with_upload(draft: Draft, bundle: Bundle, came_in: str, base: Source | None) -> tuple[Draft, list[Problem]]:
    """Return the draft with the upload laid over it, and warnings about what the upload has in vain."""
    if MANIFEST in bundle.files:
        return _with_revision(draft, unpacked(bundle.files), base), list(bundle.warnings)
    folders = _folders_for(draft, bundle, came_in)
    bundle = _placed(bundle, folders[0] if len(folders) == 1 else "")
    draft = _with_bundle(draft, bundle, draft.unedited(base))
    warnings = [*_ambiguous(bundle, folders), *_unused(draft, bundle), *_overridden(draft, bundle, base)]
    return draft, [*bundle.warnings, *warnings]


def _ambiguous(bundle: Bundle, folders: list[str]) -> Iterator[Problem]:
    if len(folders) > 1:
        message = f"this name is also used in {', '.join(filter(None, folders))}, where nothing was replaced"
        yield Problem(
            message, min(bundle.files), suggestion="To replace a file there, upload its folder.", warning=True
        )


def _unused(draft: Draft, bundle: Bundle) -> list[Problem]:
    """Warn of each uploaded file that changes nothing. In a folder, only templates and environments are expected to."""
    used = _named_in(draft) | {file.name for file in draft.files if file.use != Use.FILE}
    meant = bundle.files if len(bundle.files) == 1 else (*bundle.templates, *bundle.environments)
    hint = "Give it the name that a template uses, or choose its use below its text."
    return [Problem("nothing uses this file", n, suggestion=hint, warning=True) for n in meant if n not in used]


def _overridden(draft: Draft, bundle: Bundle, base: Source | None) -> Iterator[Problem]:
    """Warn of each parameter in an uploaded environment that the form's own value overrides."""
    with contextlib.suppress(Invalid):  # the editor shows that problem by itself
        given = draft.source(base).parameters
        for file in (file for file in draft.files if file.use == Use.ENVIRONMENT and file.name in bundle.files):
            for name, value in (parse_environment(file.text, file.name, limits()).get("parameters") or {}).items():
                if name in given and str(given[name]) != str(value):
                    message = "the value under Parameters counts, and not this one"
                    yield Problem(message, file.name, path=f"parameters.{name}", warning=True)


def _with_revision(draft: Draft, revision: Draft, base: Source | None) -> Draft:
    """Return the draft with a downloaded revision in place of its files and parameters.

    What was typed and the download lacks stays: edited files, as plain ones, and hidden parameters.
    """
    going = draft.unedited(base) | {file.name for file in revision.files}
    kept = (replace(file, use=Use.FILE) for file in draft.files if file.text.strip() and file.name not in going)
    declared = load_program(revision.without_parameters(None)).template.parameters
    hidden = {name: text for name, text in draft.typed.items() if name in declared and declared[name].hidden}
    return replace(draft, files=(*map(File.editable, revision.files), *kept), typed={**hidden, **revision.typed})


def _folders_for(draft: Draft, bundle: Bundle, came_in: str) -> list[str]:
    """Return the folders in which the draft has or names the most of the uploaded files. The top one is "".

    A browser sends a single file without its folder, and a folder's own name is dropped when it is unpacked.
    """
    known = _named_in(draft) | {file.name for file in draft.files}
    found = Counter(path.removesuffix(n) for n in bundle.files for path in known if f"/{path}".endswith(f"/{n}"))
    likeliest = sorted(folder for folder, count in found.items() if count == max(found.values()))
    named_alike = [folder for folder in likeliest if f"/{folder}".endswith(f"/{came_in}/")]
    return named_alike or ([""] if came_in and "" in likeliest else likeliest)


def _placed(bundle: Bundle, folder: str) -> Bundle:
    def inside(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(folder + name for name in names)

    files = {folder + name: text for name, text in bundle.files.items()}
    return Bundle(files, inside(bundle.templates), inside(bundle.roots), inside(bundle.environments), bundle.warnings)


def _named_in(draft: Draft) -> set[str]:
    """Return the files that the draft's templates and environments refer to, as far as those can be read."""
    named: set[str] = set()
    for file in draft.files:
        if file.use != Use.FILE or looks_like_template(file.text):
            with contextlib.suppress(Invalid):
                named.update(named_files(file.text, file.name, limits()))
                named.update(template_urls(file.text, file.name, limits()))
    return named


def _with_bundle(draft: Draft, bundle: Bundle, unedited: set[str]) -> Draft:
    """A file of the same name is replaced. A former main template stays as a plain file if it holds typed text."""
    root = _new_root(draft, bundle)
    files = {file.name: file for file in draft.files}
    if root:
        for old in [file for file in draft.files if file.use == Use.TEMPLATE]:
            files[old.name] = replace(old, use=Use.FILE)
            if not old.text.strip() or old.name in unedited:
                del files[old.name]
    for name, text in bundle.files.items():
        # Of several environments, the person chooses which apply.
        use = files[name].use if name in files else Use.ENVIRONMENT if bundle.environments == (name,) else Use.FILE
        files[name] = File(name, text, Use.TEMPLATE if name == root else use)
    order = {Use.TEMPLATE.value: 0, Use.FILE.value: 2}
    return replace(draft, files=tuple(sorted(files.values(), key=lambda file: order.get(file.use, 1))))


def _new_root(draft: Draft, bundle: Bundle) -> str | None:
    """The upload's likeliest template, unless the upload has the draft's own main template, or is nested in it."""
    if not bundle.templates:
        return None
    likeliest = bundle.templates[0]
    if not any(file.text.strip() for file in draft.files if file.use == Use.TEMPLATE):
        return likeliest
    if any(file.use == Use.TEMPLATE and file.name in bundle.roots for file in draft.files):
        return None
    last_names = [posixpath.basename(name) for name in (likeliest, *bundle.roots)]
    is_nested = any(name in file.text for file in draft.files if file.name not in bundle.files for name in last_names)
    return likeliest if looks_like_template(bundle.files[likeliest]) and not is_nested else None
