from django.urls import reverse

from resources.registry import all_types
from stacks.models import Role


def test_every_type_is_listed_and_has_a_page(person):
    viewer = person(Role.VIEWER)
    listing = viewer.get(reverse("types")).text

    for name, kind in all_types().items():
        assert f'href="{reverse("type", args=[kind.type_name])}"' in listing
        assert kind.type_name in viewer.text(reverse("type", args=[name]))


def test_a_search_finds_a_type_by_a_deprecated_spelling_of_its_property(operator):
    found = operator.get(reverse("types"), {"q": "SUBNET network_id"}).text

    assert "/types/OS::Neutron::Subnet#p-network" in found
    assert "OS::Heat::RandomString" not in found
    assert "No type matches" in operator.text(reverse("types"), q="<nothing>")


def test_a_page_says_what_the_declaration_does(operator):
    subnet = operator.text(reverse("type", args=["OS::Neutron::Subnet"]))

    assert "Deprecated spelling: network_id . Replaces" in subnet
    assert "Default: true . In place" in subnet
    assert "network: {get_param: network}" in subnet
    assert "Not supported" in operator.text(reverse("type", args=["OS::Nova::Server"]))


def test_an_unknown_type_gets_a_suggestion(operator):
    answer = operator.get(reverse("type", args=["OS::Nova::Sever"]))

    assert answer.status_code == 404
    assert "OS::Nova::Server" in answer.text


def test_a_type_that_the_cloud_cannot_make_is_set_apart_with_the_reason(operator, cloud, monkeypatch):
    monkeypatch.setattr(all_types()["OS::Neutron::Trunk"], "extension", "absent")

    usable, _, rest = operator.text(reverse("types")).partition("more that demo cannot make")

    assert "Trunk" not in usable
    assert "OS::Neutron::Trunk Needs the network service's extension absent." in rest
