"""A tenant of a real cloud that lasts for one test, so that all that is in it is the history's."""

import contextlib
import uuid

from openstack.config import OpenStackConfig

from tests.histories.every_type.clouds import Outsider

COPIED = ("auth_type", "region_name", "interface", "verify", "cacert")


def entry_named(name):
    config = OpenStackConfig().get_one(name).config
    return {"auth": dict(config["auth"]), **{key: config[key] for key in COPIED if config.get(key) is not None}}


@contextlib.contextmanager
def new_tenant(admin_entry, user_entry, role):
    """Yields the entry with which the user works in it."""
    with contextlib.closing(Outsider(admin_entry)) as admin, contextlib.closing(Outsider(user_entry)) as user:
        project = {"name": f"anneal-history-{uuid.uuid4().hex[:8]}", "domain_id": "default"}
        tenant = admin.call("identity", "POST", "/projects", {"project": project})["project"]["id"]
        try:
            [found] = admin.rows("identity", "/roles", "roles", {"name": role})
            admin.call("identity", "PUT", f"/projects/{tenant}/users/{user.token_info().user_id}/roles/{found['id']}")
            auth = {key: value for key, value in user_entry["auth"].items() if not key.startswith("project_")}
            yield {**user_entry, "auth": {**auth, "project_id": tenant}}
        finally:
            own = {"project_id": tenant, "name": "default"}
            for group in admin.rows("network", "/security-groups", "security_groups", own):
                admin.call("network", "DELETE", f"/security-groups/{group['id']}")
            admin.call("identity", "DELETE", f"/projects/{tenant}")
