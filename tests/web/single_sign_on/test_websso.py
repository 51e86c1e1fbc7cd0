import time

import pytest
from django.contrib.auth import SESSION_KEY
from django.test import Client

from stacks.site.single_sign_on import WebSso
from tests.web.conftest import words


@pytest.fixture
def ann(keystone, cloud, settings):
    settings.ANNEAL_URL, settings.ANNEAL_KEYSTONE_WEBSSO = "http://testserver", [WebSso("Campus", "uni", "openid")]
    return keystone.add_user("ann", cloud.tenant)


def answer(token, *, begin=True, **headers):
    """Signs in with a new browser. Returns the last page, and whether that left it signed in."""
    browser = Client(enforce_csrf_checks=True, headers={"Accept": "text/html"})
    if begin:
        browser.get("/auth/websso/begin/0", {"next": "//elsewhere.example/"})
    page = browser.post("/auth/websso/", {"token": token}, headers=headers, follow=True)
    return words(page), SESSION_KEY in browser.session


def test_a_token_signs_in_once(ann, keystone):
    assert "Sign in with Campus" in words(Client().get("/sign-in"))
    assert Client().get("/auth/websso/begin/0")["Location"] == (
        f"{keystone.url}/auth/OS-FEDERATION/identity_providers/uni/protocols/openid/websso"
        "?origin=http%3A%2F%2Ftestserver%2Fauth%2Fwebsso%2F"
    )
    token = keystone.token(ann, method="openid")
    text, signed_in = answer(token, Origin=keystone.url.removesuffix("/v3"))
    assert (signed_in, "ann (Default)" in text, "shop (Default)" in text) == (True, True, True)

    keystone.tokens[f"{token}="] = keystone.tokens[token]  # as Keystone takes a token with its padding too
    for again in (token, f"{token}="):
        text, signed_in = answer(again)
        assert ("used to sign in already" in text, signed_in) == (True, False)


def test_wrong_and_old_answers_are_refused(ann, keystone, cloud, monkeypatch):
    def token(project="", method="openid", **more):
        return keystone.token(ann, project, method=method, **more)

    refusals = [
        ("does not accept", answer("made-up")),
        ("holds no token", answer("")),
        ("does not accept", answer(token(expires=time.time() - 1))),
        ("older than this sign-in", answer(token(issued=time.time() - 120))),
        ("does not come from a sign-in with Campus", answer(token(method="password"))),
        ("does not come from a sign-in with Campus", answer(token(cloud.tenant))),
        ("not begun in this browser", answer(token(), begin=False)),
        ("did not come from Keystone", answer(token(), Origin="https://elsewhere.example")),
    ]
    monkeypatch.setattr("stacks.web.single_sign_on.MINUTES", 0)
    refusals.append(("minutes ago", answer(token())))
    assert [why for why, (text, signed_in) in refusals if signed_in or why not in text] == []
