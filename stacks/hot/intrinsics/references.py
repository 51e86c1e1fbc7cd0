"""Functions that read parameters, resources, files and mappings."""

from typing import Any

from resources.contract import Failure, Undecided
from resources.schema import quoted
from resources.values import Unknown, dig
from stacks.hot.evaluate.frame import Frame
from stacks.hot.intrinsics.arguments import NotKnown, as_map, as_text, known, positional
from stacks.hot.problems import Misfit, Mistake, suggest


def get_param(arguments: Any, frame: Frame) -> Any:
    """A parameter's value, or a part of it."""
    name, *path = [arguments] if isinstance(arguments, str) else positional(arguments, "a name or [name, key, ...]", 1)
    parameters = frame.setting.parameters
    if as_text(name, "the name") not in parameters:
        hint = "It is a resource: use get_resource." if name in frame.setting.declared else suggest(name, parameters)
        raise Misfit(f"there is no parameter {quoted(name)}", hint)
    return dig(parameters[name], path, "") if path else parameters[name]


def get_resource(arguments: Any, frame: Frame) -> Any:
    """The id by which others refer to a resource."""
    try:
        return frame.reader.reference(frame.resource(arguments))
    except Failure as error:
        raise Mistake(str(error)) from error
    except Undecided:
        raise NotKnown from None


def get_attr(arguments: Any, frame: Frame) -> Any:
    """An attribute of a resource, a part of one, or all of them."""
    least = 1 if frame.setting.version >= "2015-10-15" else 2
    name, *path = positional(arguments, "[resource, attribute, key, ...]", least)
    if isinstance(name, Unknown):
        raise NotKnown
    frame.resource(name)
    if path:
        as_text(path[0], "the attribute")
        known(path)
    try:
        if frame.setting.version < "2014-10-16":
            return dig(frame.reader.attribute(name, path[:1]), path[1:])
        return frame.reader.attribute(name, path)
    except Failure as error:
        raise Mistake(str(error)) from error
    except Undecided:
        raise NotKnown from None


def ref(arguments: Any, frame: Frame) -> Any:
    """A resource's id, or a parameter's value."""
    name, setting = as_text(arguments, "the name"), frame.setting
    if name in setting.present or (name in setting.declared and name not in setting.parameters):
        return get_resource(name, frame)
    if name not in setting.parameters:
        hint = suggest(name, [*setting.parameters, *setting.declared])
        raise Mistake(f"there is no resource or parameter {quoted(name)}", hint)
    return setting.parameters[name]


def get_file(arguments: Any, frame: Frame) -> Any:
    """The text of a file that was sent with the template."""
    files = frame.setting.files
    return files.texts[files.require(as_text(arguments, "the name"), frame.setting.document.file)]


def resource_facade(arguments: Any, frame: Frame) -> Any:
    """The metadata, deletion policy or update policy that the parent template gives this one."""
    parts = {"metadata": "Metadata", "deletion_policy": "DeletionPolicy", "update_policy": "UpdatePolicy"}
    part = next((name for name, spelling in parts.items() if arguments in (name, spelling)), None)
    if part is None:
        raise Mistake(f"takes one of {', '.join(parts)}")
    if frame.setting.facade is None:
        raise Misfit("works only in a nested template")
    return frame.setting.facade[part]


def find_in_map(arguments: Any, frame: Frame) -> Any:
    """A value from the Mappings section."""
    found: Any = frame.setting.mappings
    for key in positional(arguments, "[mapping, key, name]", 3, 3):
        known(key)
        level = as_map(found, "each level of a mapping")
        if isinstance(key, dict | list) or str(key) not in level:
            raise Misfit(f"the mappings have no {quoted(key)} here", suggest(key, level))
        found = level[str(key)]
    return found


def get_zones(arguments: Any, frame: Frame) -> Any:
    """The names of the availability zones."""
    return list(frame.setting.zones)
