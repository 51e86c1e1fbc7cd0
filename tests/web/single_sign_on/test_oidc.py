"""OpenID Connect, against a provider on loopback that signs whatever a test tells it to."""

import json
import threading
import time
from urllib.parse import parse_qsl, urlsplit
from wsgiref.simple_server import make_server

import pytest
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from joserfc import jwt
from joserfc.jwk import ECKey

from stacks.models import ApiSecret, Membership, Project, Role
from stacks.operations.accounts.credentials import make_secret
from stacks.site import single_sign_on
from tests.fixtures.keystone import Quiet
from tests.web.conftest import words

KEY, OTHER_KEY = (ECKey.generate_key(parameters={"kid": "one"}) for _ in range(2))
GRANTS = {"web": {"shop": "operator", "gone": "admin"}, "all": {"shop": "viewer"}, "root": "superuser"}


class Provider:
    url = id_token = ""

    def __call__(self, environ, start):
        endpoints = {"authorization_endpoint": "/auth", "token_endpoint": "/token", "jwks_uri": "/keys"}
        endpoints |= {"userinfo_endpoint": "/user"}
        metadata = {"issuer": self.url, "id_token_signing_alg_values_supported": ["ES256"]}
        answers = {
            "/keys": {"keys": [KEY.as_dict(private=False)]},
            "/user": {"sub": "1", "groups": ["root"]},
            "/token": {"access_token": "a", "token_type": "Bearer", "id_token": self.id_token},
        }
        metadata |= {name: self.url + path for name, path in endpoints.items()}
        start("200 OK", [("Content-Type", "application/json")])
        return [json.dumps(answers.get(environ["PATH_INFO"], metadata)).encode()]

    def sign_in(self, *, key=KEY, query=(), **claims):
        """Signs in with a new browser. Returns the user, or else what the page says."""
        self.browser = Client()
        asked = dict(parse_qsl(urlsplit(self.browser.get("/auth/oidc/begin")["Location"]).query))
        assert asked["code_challenge_method"] == "S256"
        usual = {"iss": self.url, "aud": "anneal", "nonce": asked["nonce"], "iat": int(time.time())}
        usual |= {"exp": int(time.time()) + 60, "sub": "1", "preferred_username": "admin", "groups": ["web", "all"]}
        self.id_token = jwt.encode({"alg": "ES256", "kid": "one"}, usual | claims, key)
        self.answer = {"code": "c", "state": asked["state"], **dict(query)}
        page = self.browser.get("/auth/oidc/", self.answer)
        return User.objects.filter(id=self.browser.session.get(SESSION_KEY)).first() or words(page)


@pytest.fixture
def provider(db, settings):
    Project.objects.create(name="shop")
    with make_server("127.0.0.1", 0, provider := Provider(), handler_class=Quiet) as server:
        provider.url, settings.ANNEAL_URL = f"http://127.0.0.1:{server.server_port}", "http://testserver"
        settings.ANNEAL_OIDC = single_sign_on.Oidc(provider.url, "anneal", "secret", GRANTS)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield provider
        server.shutdown()


def roles(user):
    return dict(user.memberships.values_list("project__name", "role"))


def test_a_name_takes_over_no_account(provider):
    local = User.objects.create(username="admin", is_superuser=True)
    first, namesake = provider.sign_in(), provider.sign_in(sub="2")
    assert len({local, first, namesake}) == 3
    assert (first.username, first.is_superuser, first.has_usable_password()) == ("admin (OIDC)", False, False)
    assert provider.sign_in(preferred_username="renamed") == first


def test_roles_follow_the_groups_and_those_given_by_hand_stay(provider):
    user = provider.sign_in(groups=["web", "all", "root"])
    assert (roles(user), user.is_superuser) == ({"shop": Role.OPERATOR}, True)
    make_secret(user, Project.objects.get())
    Membership.objects.create(user=user, project=Project.objects.create(name="lab"), role=Role.VIEWER)

    user = provider.sign_in(groups=[])
    assert (roles(user), user.is_superuser, ApiSecret.objects.exists()) == ({"lab": Role.VIEWER}, False, False)

    User.objects.update(is_active=False)
    assert "deactivated" in provider.sign_in()
    assert "None of your groups" in provider.sign_in(sub="2", groups=["other"])
    assert User.objects.count() == 1


def test_groups_from_the_user_info_count_only_for_the_person_that_it_is_about(provider):
    assert provider.sign_in(groups=None).is_superuser
    assert "was refused" in str(provider.sign_in(sub="2", groups=None))


def test_wrong_expired_and_replayed_answers_are_refused(provider):
    wrong = [
        *({"key": OTHER_KEY}, {"aud": "another"}, {"iss": "https://elsewhere.example"}, {"nonce": "earlier"}),
        *({"exp": int(time.time()) - 120}, {"query": {"state": "another"}}, {"query": {"error": "Call 555 now"}}),
    ]
    pages = [provider.sign_in(**flaw) for flaw in wrong]
    assert not User.objects.exists()
    assert all("was refused" in page and "555" not in page for page in pages)

    assert provider.sign_in().is_active
    for browser in (provider.browser, Client()):
        assert browser.get("/auth/oidc/", provider.answer).status_code == 403
    (other := Client()).get("/auth/oidc/begin")
    assert (other.get("/auth/oidc/", provider.answer).status_code, SESSION_KEY in other.session) == (403, False)


@pytest.mark.parametrize(
    ("name", "value"),
    [("ISSUER", "http://login.example.org"), ("CLIENT_ID", ""), ("ROLES", "web"), ("ROLES", '{"a": {"b": "boss"}}')],
)
def test_a_bad_setting_is_refused_by_name(monkeypatch, name, value):
    sound = {"ISSUER": "https://login.example.org/", "CLIENT_ID": "a", "CLIENT_SECRET": "b", "ROLES": "{}"}
    monkeypatch.setenv("ANNEAL_URL", "https://anneal.example.org")
    for each, text in (sound | {name: value}).items():
        monkeypatch.setenv(f"ANNEAL_OIDC_{each}", text)
    with pytest.raises(ImproperlyConfigured, match=f"ANNEAL_OIDC_{name}"):
        single_sign_on.oidc()
