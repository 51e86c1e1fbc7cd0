import html
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from stacks.models import Membership, Role


class Person(Client):
    """Someone who is signed in, and who sends a page's form as a browser would."""

    def text(self, address, **query):
        response = self.get(address, query or None, follow=True)
        assert response.status_code == 200, response
        return words(response)

    def confirm(self, page, address=None, **fields):
        pairs = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
        request = page.request
        address = address or f"{request['PATH_INFO']}?{request['QUERY_STRING']}"
        return self.post(address, {name: html.unescape(value) for name, value in pairs} | fields, follow=True)

    def choices(self, project, kind):
        """Asks what the cloud has until it has answered, as the editor does."""
        while (answer := self.get(reverse("choices", args=[project.id, kind])).json())["state"] == "waiting":
            pass
        return answer["names"]


def words(response):
    """Returns a page's text, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


@pytest.fixture
def person(project):
    def sign_in(role, project=project):
        user = User.objects.create(username=f"{role.label.lower()}{User.objects.count()}")
        Membership.objects.create(project=project, user=user, role=role)
        client = Person()
        client.force_login(user)
        return client

    return sign_in


@pytest.fixture
def operator(person):
    return person(Role.OPERATOR)


@pytest.fixture
def admin(person):
    return person(Role.ADMIN)
