from resources.contract import Match
from tests.resources.cloud.conftest import PROJECT

UUID = "0f1e2d3c-0000-4000-8000-000000000001"


def test_an_id_wins_over_a_name(stub):
    stub.script = [(200, {"flavors": [{"id": "2", "name": "1"}, {"id": "1", "name": "tiny"}]})]
    assert stub.client().lookup("flavor", "1") == [Match("1", "tiny")]


def test_a_name_may_look_like_an_id(stub):
    missing = {"NeutronError": {"type": "NetworkNotFound", "message": f"Network {UUID} could not be found."}}
    stub.script = [(404, missing), (200, {"networks": [{"id": "n", "name": UUID}]})]
    assert stub.client().lookup("network", UUID) == [Match("n", UUID)]


def test_only_exact_names_match_and_all_of_them(stub):
    names = ["web (1)", "web (1) old", "WEB (1)", "web (1)"]
    stub.script = [(200, {"servers": [{"id": str(n), "name": name} for n, name in enumerate(names)]})]
    assert [match.id for match in stub.client().lookup("server", "web (1)")] == ["0", "3"]
    assert stub.calls[0].query == {"name": "web"}


def test_an_admin_gets_their_own_projects_security_group(stub):
    groups = [{"id": owner, "name": "default", "project_id": owner} for owner in ("other", PROJECT)]
    stub.script = [(200, {"security_groups": groups})]
    assert stub.client().lookup("security_group", "default") == [Match(PROJECT, "default")]


def test_a_key_pairs_id_is_its_name(stub):
    stub.script = [(200, {"keypairs": [{"keypair": {"name": "me"}}]})]
    assert stub.client().lookup("keypair") == [Match("me", "me")]


def test_a_member_knows_their_own_project_by_name_and_others_by_id(stub):
    stub.script = [(403, {"error": {"message": "No."}})]
    found = [stub.client().lookup("project", text) for text in ("p", "b" * 32, "other")]
    assert found == [[Match(PROJECT, "p")], [Match("b" * 32, "")], []]
