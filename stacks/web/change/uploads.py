"""Lays uploaded files, a folder or a zip over a draft."""

import posixpath
from dataclasses import replace

from django.http import HttpRequest

from stacks.engine.evaluate.programs import limits
from stacks.hot import Invalid, Problem
from stacks.hot.parse.bundle import Bundle, unpack
from stacks.hot.parse.files import looks_like_template
from stacks.web.change.draft import Draft, File, Use


def uploaded(request: HttpRequest) -> Bundle:
    """Raises `Invalid`. Django keeps only a file's last name, so the page sends a folder's paths beside the files."""
    files, paths = request.FILES.getlist("upload"), request.POST.get("paths", "").splitlines()
    if not files:
        raise Invalid([Problem("no file was sent", suggestion="Choose files, a folder or a zip.")])
    names = paths if len(paths) == len(files) else [file.name or "file" for file in files]
    return unpack({name: file.read() for name, file in zip(names, files, strict=True)}, limits())


def with_bundle(draft: Draft, bundle: Bundle, stored_template: str = "") -> Draft:
    """A file of the same name is replaced. A former main template stays as a plain file if it holds typed text."""
    root = _new_root(draft, bundle)
    files = {file.name: file for file in draft.files}
    if root:
        for old in [file for file in draft.files if file.use == Use.TEMPLATE]:
            files[old.name] = replace(old, use=Use.FILE)
            if old.text.strip() in ("", stored_template.strip()):
                del files[old.name]
    for name, text in bundle.files.items():
        # Of several environments, the person chooses which apply.
        use = files[name].use if name in files else Use.ENVIRONMENT if bundle.environments == (name,) else Use.FILE
        files[name] = File(name, text, Use.TEMPLATE if name == root else use)
    order = {Use.TEMPLATE.value: 0, Use.FILE.value: 2}
    return replace(draft, files=tuple(sorted(files.values(), key=lambda file: order.get(file.use, 1))))


def _new_root(draft: Draft, bundle: Bundle) -> str | None:
    """The upload's likeliest template, unless the draft uses it as a nested one."""
    if not bundle.templates:
        return None
    likeliest = bundle.templates[0]
    if not any(file.text.strip() for file in draft.files if file.use == Use.TEMPLATE):
        return likeliest
    last_name = posixpath.basename(likeliest)
    is_nested = any(last_name in file.text for file in draft.files if file.name not in bundle.files)
    return likeliest if looks_like_template(bundle.files[likeliest]) and not is_nested else None
