import io
import zipfile

import pytest

from stacks.hot import Invalid, Limits, Program, validate
from stacks.hot.parse.bundle import unpack
from tests.hot.world import IDENTITY, TYPES, hot

PROJECT = {
    "README.md": "Needs heat_template_version rocky: see below: yes",
    "a-part.yaml": hot("parameters: {size: {type: number}}\noutputs: {o: {value: {get_file: scripts/env.yaml}}}"),
    "mapped.yaml": hot(),
    "scripts/env.yaml": "parameters: {of: something else}",
    "stacks/web.yaml": hot("resources: {a: {type: ../a-part.yaml}, b: {type: Mine}}"),
    "envs/small.yaml": "parameter_defaults: {size: 1}\nresource_registry: {Mine: ../mapped.yaml}",
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for path, data in files.items():
            archive.writestr(path, data)
    return packed.getvalue()


def under(top):
    return {top + path: text.encode() for path, text in PROJECT.items()}


def refusal(uploads, limits=None):
    with pytest.raises(Invalid) as caught:
        Program.load(unpack(uploads, limits or Limits()).source(), TYPES)
    return str(caught.value)


@pytest.mark.parametrize(
    "uploads",
    [
        under(""),
        under("shop/") | {"shop/.DS_Store": b"\0"},
        {"shop.zip": zipped(under(""))},
        {"Shop.ZIP": zipped(under("shop-main/heat/") | {"shop-main/": b"", "__MACOSX/shop-main/._a.yaml": b"\0\xff"})},
        {"shop.zip": zipped({path.replace("/", "\\"): data for path, data in under("shop/").items()})},
    ],
)
def test_a_project_arrives_alike_however_it_is_packed(uploads):
    bundle = unpack(uploads)

    assert bundle.files == PROJECT
    assert bundle.templates == ("stacks/web.yaml", "a-part.yaml", "mapped.yaml")
    assert (bundle.roots, bundle.environments, bundle.warnings) == (("stacks/web.yaml",), ("envs/small.yaml",), ())
    assert validate(Program.load(bundle.source(environments=bundle.environments), TYPES), IDENTITY).problems == []


def test_a_file_that_is_not_text_is_left_out_with_a_warning():
    bundle = unpack({"main.yaml": hot().encode(), "logo.png": b"\x89PNG"})
    assert (list(bundle.files), [warning.file for warning in bundle.warnings]) == (["main.yaml"], ["logo.png"])


def test_a_link_is_not_taken_for_its_target():
    link = zipfile.ZipInfo("setup.sh")
    link.external_attr = 0o120777 << 16
    assert list(unpack({"a.zip": zipped({"main.yaml": hot(), link: "../setup.sh"})}).files) == ["main.yaml"]


@pytest.mark.parametrize(
    ("uploads", "said"),
    [
        ({"a.yaml": hot("description: café").encode("latin-1")}, "a.yaml:2: the file is not UTF-8 text"),
        ({"a.yaml": hot().encode("utf-16")}, "a.yaml:1: the file is not UTF-8 text"),
        ({"a.yaml": hot().encode("utf-16-le")}, "a.yaml:1: the file is not UTF-8 text"),
        ({"a.yaml": hot("a: [").encode(), "b.sh": b""}, "a.yaml:3: not valid YAML"),
        ({"a.yaml": b"resources: {}"}, "a.yaml:1: the template does not state its version"),
        ({"a.sh": b"", "b.sh": b""}, "none of the files is a template"),
        ({}, "none of the files is a template"),
        ({"a.zip": zipped(PROJECT)[:-30]}, "a.zip: this is not a zip archive, or it is damaged"),
        ({"a.zip": zipped(PROJECT, zipfile.ZIP_BZIP2)}, "a.zip: the archive is encrypted, or compressed in an unusual"),
        ({"a.zip": zipped(PROJECT), "mapped.yaml": b"other"}, "mapped.yaml: it is in a.zip, and another file"),
    ],
)
def test_what_cannot_be_used_says_why(uploads, said):
    assert refusal(uploads).startswith(said)


def test_a_zip_bomb_is_refused_by_its_declared_sizes():
    limits = Limits(file_size=1000, total_size=2500, files=5)
    assert "a.zip/big: the file is larger" in refusal({"a.zip": zipped({"big": bytes(1001)})}, limits)
    assert "together are larger" in refusal({f"{n}.zip": zipped({n: bytes(1000)}) for n in "abc"}, limits)
    assert "more files than the limit" in refusal({"a.zip": zipped(dict.fromkeys("abcdef", b""))}, limits)


def test_a_zip_that_lies_about_its_sizes_is_not_inflated():
    size, lie = (10**6).to_bytes(4, "little"), (10).to_bytes(4, "little")
    assert "damaged" in refusal({"a.zip": zipped({"big": bytes(10**6)}).replace(size, lie)})
