from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from stacks.models import Project, Role, SignInAttempt


@pytest.fixture
def attempt(client, db):
    User.objects.create_user("ada", password="right")
    return lambda password, **more: client.post("/sign-in", {"username": "ada", "password": password}, **more)


def test_guessing_is_stopped_for_a_while(attempt):
    for _ in range(5):
        assert "The name or the password is wrong" in attempt("wrong").text
    assert "Too many attempts" in attempt("right").text

    SignInAttempt.objects.update(at=timezone.now() - timedelta(minutes=6))
    assert attempt("right").status_code == 302


def test_a_guesser_does_not_lock_the_owner_out(attempt):
    for _ in range(6):
        attempt("wrong", REMOTE_ADDR="192.0.2.1")
    assert attempt("right").status_code == 302


def test_signing_in_never_leads_to_another_site(attempt):
    assert attempt("right", query_params={"next": "https://example.org/"})["Location"] == "/"


def test_someone_without_a_project_is_told_so(attempt):
    assert "not a member of any project" in attempt("right", follow=True).text


def test_the_root_is_the_dashboard_unless_json_is_asked_for(client, db):
    assert client.get("/", headers={"Accept": "text/html"})["Location"] == "/sign-in?next=/"
    assert client.get("/", headers={"Accept": "application/json"}).json()["versions"]


def test_the_root_leads_to_the_project_last_looked_at(person):
    client, second = person(Role.VIEWER), Project.objects.create(name="second")
    Project.objects.create(name="not-mine")
    second.memberships.create(user=User.objects.get(), role=Role.VIEWER)

    switcher = client.text(reverse("stacks", args=[second.id]))
    assert "demo" in switcher and "not-mine" not in switcher
    assert client.get("/")["Location"] == reverse("stacks", args=[second.id])


def test_every_answer_has_the_policy(client, db):
    for address in ("/sign-in", "/nowhere"):
        assert client.get(address)["Content-Security-Policy"].startswith("default-src 'self';")
