"""A client of the API that needs no server."""

import json
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.test import Client

from stacks.models import Membership, Role
from stacks.operations.accounts.credentials import make_secret

VALUE = {"type": "OS::Heat::Value", "properties": {"value": "x"}}


def hot(resources=None, **sections):
    return {"heat_template_version": "2018-08-31", "resources": resources or {}, **sections}


def member(project, role=Role.OPERATOR, name=None):
    user = User.objects.create_user(name or f"{role.label.lower()}-of-{project.name}")
    Membership.objects.create(user=user, project=project, role=role)
    return user


def sign_in(name, password, scope=None):
    identity = {"methods": ["password"], "password": {"user": {"name": name, "password": password}}}
    body = {"auth": {"identity": identity, "scope": scope}}
    return Client().post("/identity/v3/auth/tokens", body, content_type="application/json")


class Api:
    def __init__(self, user, project, settle=lambda: None, *, plan_only=False):
        self.user, self.project, self.settle = user, project, settle
        self.secret, password = make_secret(user, project, plan_only=plan_only)
        self.token = sign_in(user.username, password)["X-Subject-Token"]
        self.base = f"/v1/{project.id}"
        self._client = Client()

    def send(self, method, path, body=None):
        """Sends a request. `path` is below the project's endpoint, or is a whole link."""
        parts = urlsplit(path)
        url = f"{parts.path}?{parts.query}" if parts.scheme else self.base + path
        content = body if isinstance(body, bytes) else "" if body is None else json.dumps(body)
        return self._client.generic(method, url, content, "application/json", headers={"X-Auth-Token": self.token})

    def ok(self, method, path, body=None, status=200):
        response = self.send(method, path, body)
        assert response.status_code == status, response.content
        self.settle()
        return response.json() if response.content else None

    def get(self, path):
        response = self.send("GET", path)
        assert response.status_code == 200, response.content
        return json.loads(response.getvalue())

    def refused(self, method, path, body=None):
        """Sends a request that must fail, and returns the error's status, type and message."""
        response = self.send(method, path, body)
        error = response.json()["error"]
        return response.status_code, error["type"], error["message"]

    def create(self, template=None, name="web", **fields):
        """Returns the stack's address, once the create has run."""
        body = {"stack_name": name, "template": template or hot(), **fields}
        return self.ok("POST", "/stacks", body, 201)["stack"]["links"][0]["href"]

    def status(self, url):
        return self.get(url)["stack"]["stack_status"]

    def outputs(self, url):
        return {row["output_key"]: row["output_value"] for row in self.get(url)["stack"]["outputs"]}

    def resources(self, url, query=""):
        return {row["resource_name"]: row for row in self.get(f"{url}/resources?{query}")["resources"]}


def link(row, relation):
    return next(item["href"] for item in row["links"] if item["rel"] == relation)
