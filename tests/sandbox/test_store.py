from concurrent.futures import ThreadPoolExecutor

import pytest

from stacks.sandbox.core.store import Store
from tests.fixtures.sandbox import Operator, serving


def test_a_failed_transaction_leaves_documents_and_indexes_as_they_were(tmp_path):
    store = Store(tmp_path / "db")
    with store.transaction():
        store.put("port", {"id": "a", "ips": [{"subnet": "s"}]})
    assert list(store.ids("port", ips__subnet="s")) == ["a"]

    with pytest.raises(RuntimeError), store.transaction():
        store.delete("port", "a")
        store.put("port", {"id": "b", "ips": [{"subnet": "s"}]})
        raise RuntimeError

    assert list(store.ids("port", ips__subnet="s")) == ["a"]
    store.close()


def test_a_restart_keeps_things_and_finishes_what_was_under_way(tmp_path):
    with serving(tmp_path / "db", "key") as served:
        cloud = Operator(served, "tenant")
        kept, image = cloud.add("network", name='née "x"'), cloud.cirros
        cloud.remove("network", cloud.add_network())
        server = cloud.add("server")

    with serving(tmp_path / "db", "key") as served:
        cloud = Operator(served, "tenant")
        assert cloud.everything() == {"network": [kept], "server": [server]}
        assert cloud.get("network", kept)["name"] == 'née "x"'
        assert cloud.get("server", server)["status"] == "ACTIVE"
        assert [row["id"] for row in cloud.find("image")] == [image]


def test_ports_made_at_once_get_different_addresses(cloud):
    network = cloud.add_network("10.0.0.0/26")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(cloud.add_stray_port, [network] * 61))

    assert len({port["fixed_ips"][0]["ip_address"] for port in cloud.find("port")}) == 61
    full = cloud.request("POST", cloud.path("port"), {"port": {"network_id": network}})
    assert full.body["NeutronError"]["type"] == "IpAddressGenerationFailure"
