"""Small inputs that ask for far too much. Run as a program, it validates each under a cap on memory and time."""

import io
import json
import resource
import zipfile

from stacks.hot import Limits
from tests.hot.parse.test_bundle import refusal, zipped
from tests.hot.world import computing, hot, problems

TEN = list("abcdefghij")


def doubling(first, form):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {form % {'a': f'*a{n}'}}\n" for n in range(60))


def wrapped(inner, form, times):
    for _ in range(times):
        inner = form % inner
    return inner


def including(file, properties="{}", copies=30):
    resources = ", ".join(f"r{n}: {{type: {file}, properties: {properties}}}" for n in range(copies))
    return hot(f"parameters: {{p: {{type: json, default: [x]}}}}\nresources: {{{resources}}}")


def tower(properties, copies):
    files = {f"{n}.yaml": including(f"{n + 1}.yaml", properties, copies) for n in range(9)}
    return {"template": files["0.yaml"], "files": files | {"9.yaml": including("", copies=0)}}


def yaql(expression):
    return {"template": computing(json.dumps({"yaql": {"expression": expression}}))}


def group(member, count):
    return f"{{type: T::Group, properties: {{count: {count}, member: {member}}}}}"


def zeros(mebibytes):
    """Returns a zip archive whose one entry is larger than the cap on memory."""
    archive = zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("zeros", "w") as entry:
        entry.writelines([bytes(2**20)] * mebibytes)
    return packed.getvalue()


BOMBS = {
    "aliases": {"template": hot(doubling("[x]", "[%(a)s, %(a)s]"))},
    "merge keys": {"template": hot(doubling("{x: y}", "{<<: [%(a)s, %(a)s]}"))},
    "aliases in an environment": {
        "template": hot(),
        "files": {"e": doubling("x", "[%(a)s, %(a)s]")},
        "environment_files": ("e",),
    },
    "deep YAML": {"template": hot("a: " + "[" * 100_000)},
    "deep JSON": {"template": "[" * 100_000 + "]" * 100_000},
    "deep by aliases": {"template": hot(doubling("x", "[[[[[[[[[[[[[[[[[[[[%(a)s]]]]]]]]]]]]]]]]]]]]"))},
    "a deep parameter": {"template": including("", copies=0), "parameters": {"p": "[" * 200 + "]" * 200}},
    "a large file": {"template": hot("#" * 6_000_000)},
    "including itself": {"template": including("a.yaml"), "files": {"a.yaml": including("a.yaml")}},
    "templates that multiply": tower("{}", 30),
    "values that multiply": tower("{p: [" + "get_param: p, " * 30 + "]}", 1),
    "groups of groups": {"template": hot(f"resources: {{g: {group(group(group('{type: T::None}', 99), 99), 99)}}}")},
    "a group of large members": {
        "template": hot(
            f"resources: {{g: {group('{type: T::Value, properties: {value: %s}}' % ('x' * 99_999), 9999)}}}"
        )
    },
    "repeat": {"template": computing(json.dumps({"repeat": {"for_each": dict.fromkeys(TEN, TEN), "template": ""}}))},
    "repeat in repeat": {
        "template": computing(wrapped("x", f"{{repeat: {{for_each: {{$: {TEN}}}, template: %s}}}}", 12))
    },
    "repeat into itself": {
        "template": computing(
            json.dumps({"repeat": {"for_each": {chr(97 + n): [chr(98 + n) * 99] for n in range(9)}, "template": "a"}})
        )
    },
    "str_replace": {
        "template": computing(wrapped("x", f"{{str_replace: {{template: {'a' * 999}, params: {{a: %s}}}}}}", 5))
    },
    "list_join": {"template": computing(wrapped("x", f"{{list_join: [%s, {TEN * 99}]}}", 5))},
    "conditions": {"template": hot("conditions: {" + "".join(f"c{n}: {{not: c{n + 1}}}, " for n in range(2000)) + "}")},
    "yaql loops": yaql("range(999).select(range(999).select(range(999).sum()).sum()).sum()"),
    "yaql range": yaql("range(999999999).toList()"),
    "yaql text": yaql("'a' * 9999999999"),
    "yaql power": yaql("pow(9, pow(9, 9))"),
    "allowed_pattern": {
        "template": hot(
            f"parameters: {{p: {{type: string, default: {'a' * 60}!, constraints: [allowed_pattern: (a+)+$]}}}}"
        )
    },
}

ZIP_BOMBS = {
    "a large entry": lambda: {"a.zip": zeros(513)},
    "archives that add up": lambda: {f"{n}.zip": zipped({f"zeros-{n}": bytes(5 * 2**20)}) for n in range(8)},
    "many entries": lambda: {"a.zip": zipped(dict.fromkeys(map(str, range(20_000)), b""))},
}

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    limits = Limits(expression_seconds=0.2)
    refusals = {name: problems(**source, limits=limits) for name, source in BOMBS.items()}
    print(json.dumps(refusals | {name: [refusal(uploads())] for name, uploads in ZIP_BOMBS.items()}))
