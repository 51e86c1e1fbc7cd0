import json

import pytest

from resources.values import has_secret
from tests.hot.world import Made, inside, problem, report, root, written

AWS = {"AWSTemplateFormatVersion": "2010-09-09"}
HEAT = {"HeatTemplateFormatVersion": "2012-12-12"}


def holding(expression, version=AWS):
    return {
        **version,
        "Parameters": {"Size": {"Type": "String", "Default": "small"}},
        "Mappings": {"Sizes": {"small": {"Disk": 10, "64": "wide"}}},
        "Resources": {"Other": {"Type": "T::None"}, "It": {"Type": "T::Value", "Properties": {"value": expression}}},
    }


@pytest.mark.parametrize("version", [AWS, HEAT])
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ({"Ref": "Size"}, "small"),
        ({"Ref": "Other"}, "id-of-Other"),
        ({"Ref": "AWS::StackName"}, "shop"),
        ({"Ref": "AWS::StackId"}, "arn:openstack:heat::project-1:stacks/shop/stack-1"),
        ({"Fn::GetAtt": ["Other", "PublicIp"]}, "10.0.0.4"),
        ({"Fn::FindInMap": ["Sizes", {"Ref": "Size"}, "Disk"]}, 10),
        ({"Fn::FindInMap": ["Sizes", "small", 64]}, "wide"),
        ({"Fn::Base64": {"Fn::Join": ["-", ["a", {"Ref": "Size"}]]}}, "a-small"),
        ({"Fn::Select": ["1", {"Fn::Split": [",", "a,b"]}]}, "b"),
        ({"Fn::Select": [5, ["a"]]}, ""),
        ({"Fn::Select": ["k", '{"k": [1]}']}, [1]),
        ({"Fn::Replace": [{"$a": "b"}, "$a!"]}, "b!"),
        ({"Fn::GetAZs": ""}, ["nova"]),
        ({"Fn::MemberListToMap": ["K", "V", [".member.0.K=a", ".member.0.V=b=c", ".member.1.K=d"]]}, {"a": "b=c"}),
        ({"get_param": "Size"}, {"get_param": "Size"}),
    ],
)
def test_function(expression, expected, version):
    scope = root(holding(expression, version))
    assert written(scope, "It", Made(Other={"PublicIp": "10.0.0.4"})) == {"value": expected}


def test_ref_and_get_att_are_dependencies():
    assert root(holding([{"Ref": "Other"}, {"Ref": "Size"}])).needs["It"] == {"Other"}
    assert root(holding({"Fn::GetAtt": ["Other", "a"]})).needs["It"] == {"Other"}
    assert root(holding({"Ref": "Size"})).needs["It"] == set()


def test_mistakes_are_found_with_their_lines():
    said = problem(json.dumps(holding({"Ref": "Sise"}), indent=1))
    assert said.startswith("template:25: Resources.It.Properties.value.Ref: there is no resource or parameter")
    assert 'Did you mean "small"?' in problem(holding({"Fn::FindInMap": ["Sizes", "smal", "Disk"]}))


def test_conditions():
    template = {
        **AWS,
        "Parameters": {"Env": {"Type": "String"}},
        "Conditions": {"Prod": {"Fn::Equals": [{"Ref": "Env"}, "prod"]}, "Test": {"Fn::Not": ["Prod"]}},
        "Resources": {
            "A": {"Type": "T::None", "Condition": "Prod", "DeletionPolicy": "Retain"},
            "B": {"Type": "T::None", "Condition": {"Fn::Or": ["Test", False]}, "DependsOn": "A"},
        },
        "Outputs": {"Id": {"Value": {"Fn::If": ["Prod", {"Ref": "A"}, {"Ref": "B"}]}}},
    }
    prod, test = (root(template, parameters={"Env": name}) for name in ("prod", "test"))
    assert [(d.name, d.deletion_policy) for d in prod.definitions.values()] == [("A", "Retain")]
    assert [scope.outputs(Made())["Id"].value for scope in (prod, test)] == ["id-of-A", "id-of-B"]
    assert '"Conditions" is not a section' in problem(HEAT | {"Conditions": {}})


def test_parameters():
    declared = {"Type": "String", "NoEcho": "true", "MinLength": "3", "ConstraintDescription": "Three or more."}
    template = AWS | {"Parameters": {"P": declared, "N": {"Type": "Number", "Default": "5", "MaxValue": "9"}}}
    parameters = root(template, parameters={"P": "abc"}).parameters
    assert parameters == {"P": "abc", "N": 5}
    assert has_secret(parameters["P"])
    assert problem(template, parameters={"P": "ab"}).endswith("must have a length of at least 3. Three or more.")
    assert "must be at most 9" in problem(template, parameters={"P": "abc", "N": 10})


def test_an_unknown_key_of_a_resource_is_only_a_warning():
    found = report(AWS | {"Resources": {"A": {"Type": "T::None", "CreationPolicy": {}}}})
    assert found.problems == []
    assert "CreationPolicy" in str(found.warnings[0])


def test_a_list_of_maps_reaches_a_nested_template_as_members():
    child = HEAT | {
        "Parameters": {"Tags": {"Type": "CommaDelimitedList"}},
        "Outputs": {"Map": {"Value": {"Fn::MemberListToMap": ["Name", "Value", {"Ref": "Tags"}]}}},
    }
    parent = AWS | {"Resources": {"A": {"Type": "c.template", "Properties": {"Tags": [{"Name": "a", "Value": "b"}]}}}}
    scope = inside(root(parent, files={"c.template": json.dumps(child)}), "A")
    assert scope.outputs(Made())["Map"].value == {"a": "b"}
