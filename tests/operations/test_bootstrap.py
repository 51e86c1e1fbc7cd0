import pytest
from django.contrib.auth.models import User

from stacks.models import Project
from stacks.operations.bootstrap import bootstrap, reset_password
from stacks.operations.errors import Absent

pytestmark = pytest.mark.django_db


def test_the_first_start_makes_an_administrator_and_two_projects():
    password = bootstrap()

    assert len(password) >= 20
    assert User.objects.get(username="admin", is_superuser=True).check_password(password)
    assert dict(Project.objects.values_list("name", "sandbox_admin")) == {"demo": False, "admin": True}


def test_a_later_start_changes_nothing():
    bootstrap("first")
    Project.objects.filter(name="demo").delete()

    assert bootstrap("second") == ""
    assert User.objects.get().check_password("first")
    assert Project.objects.count() == 1


def test_a_forgotten_password_is_replaced():
    bootstrap("first")

    password = reset_password("admin")

    assert User.objects.get().check_password(password)
    with pytest.raises(Absent, match="no user nobody"):
        reset_password("nobody")
