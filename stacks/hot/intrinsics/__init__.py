"""Every intrinsic function, and the versions that have it. A function's docstring is its description in the API."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stacks.hot.evaluate.frame import Frame
from stacks.hot.intrinsics import logic, references, repeat, structures, text

Run = Callable[[Any, Frame], Any]

AWS = "2010-09-09"
HEAT_CFN = "2012-12-12"
FIRST_HOT = "2013-05-23"


@dataclass(frozen=True)
class Intrinsic:
    """An intrinsic function and the versions that have it. Versions are dates; CloudFormation's precede HOT's."""

    name: str
    run: Run
    since: str
    removed: str = "never"

    def is_in(self, version: str) -> bool:
        return self.since <= version < self.removed


VALUE_FUNCTIONS = (
    Intrinsic("get_attr", references.get_attr, FIRST_HOT),
    Intrinsic("get_file", references.get_file, FIRST_HOT),
    Intrinsic("get_param", references.get_param, FIRST_HOT),
    Intrinsic("get_resource", references.get_resource, FIRST_HOT),
    Intrinsic("list_join", text.list_join, FIRST_HOT),
    Intrinsic("resource_facade", references.resource_facade, FIRST_HOT),
    Intrinsic("str_replace", text.str_replace, FIRST_HOT),
    Intrinsic("digest", text.digest, "2015-04-30"),
    Intrinsic("repeat", repeat.repeat, "2015-04-30"),
    Intrinsic("str_split", text.str_split, "2015-10-15"),
    Intrinsic("map_merge", structures.map_merge, "2016-04-08"),
    Intrinsic("if", logic.choose, "2016-10-14"),
    Intrinsic("map_replace", structures.map_replace, "2016-10-14"),
    Intrinsic("yaql", structures.yaql, "2016-10-14"),
    Intrinsic("filter", structures.filter_list, "2017-02-24"),
    Intrinsic("str_replace_strict", text.str_replace_strict, "2017-02-24"),
    Intrinsic("contains", logic.contains, "2017-09-01"),
    Intrinsic("list_concat", structures.list_concat, "2017-09-01"),
    Intrinsic("list_concat_unique", structures.list_concat_unique, "2017-09-01"),
    Intrinsic("make_url", text.make_url, "2017-09-01"),
    Intrinsic("str_replace_vstrict", text.str_replace_vstrict, "2017-09-01"),
    Intrinsic("Fn::If", logic.choose, AWS, HEAT_CFN),
    Intrinsic("Fn::FindInMap", references.find_in_map, AWS, FIRST_HOT),
    Intrinsic("Fn::GetAtt", references.get_attr, AWS, FIRST_HOT),
    Intrinsic("Fn::Base64", text.base64, AWS, "2014-10-16"),
    Intrinsic("Fn::GetAZs", references.get_zones, AWS, "2014-10-16"),
    Intrinsic("Fn::Join", text.list_join, AWS, "2014-10-16"),
    Intrinsic("Fn::MemberListToMap", structures.member_list_to_map, AWS, "2014-10-16"),
    Intrinsic("Fn::Replace", text.replace, AWS, "2014-10-16"),
    Intrinsic("Fn::ResourceFacade", references.resource_facade, AWS, "2014-10-16"),
    Intrinsic("Fn::Split", text.str_split, AWS, "2014-10-16"),
    Intrinsic("Ref", references.ref, AWS, "2014-10-16"),
    Intrinsic("Fn::Select", structures.select, AWS, "2015-10-15"),
)

CONDITION_FUNCTIONS = (
    Intrinsic("and", logic.every, "2016-10-14"),
    Intrinsic("equals", logic.equals, "2016-10-14"),
    Intrinsic("get_param", references.get_param, "2016-10-14"),
    Intrinsic("not", logic.negate, "2016-10-14"),
    Intrinsic("or", logic.some, "2016-10-14"),
    Intrinsic("contains", logic.contains, "2017-09-01"),
    Intrinsic("yaql", structures.yaql, "2017-09-01"),
    Intrinsic("Fn::And", logic.every, AWS, HEAT_CFN),
    Intrinsic("Fn::Equals", logic.equals, AWS, HEAT_CFN),
    Intrinsic("Fn::FindInMap", references.find_in_map, AWS, HEAT_CFN),
    Intrinsic("Fn::Not", logic.negate_listed, AWS, HEAT_CFN),
    Intrinsic("Fn::Or", logic.some, AWS, HEAT_CFN),
    Intrinsic("Ref", references.get_param, AWS, HEAT_CFN),
)
