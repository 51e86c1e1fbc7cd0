import pytest
from django.contrib.auth.models import User

from stacks.models import AuditEntry, Project
from stacks.operations.accounts.users import restore_access
from stacks.operations.errors import BadRequest
from stacks.operations.maintenance.bootstrap import bootstrap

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

    password = restore_access("root", "admin")

    assert User.objects.get().check_password(password)
    assert list(AuditEntry.objects.values_list("actor", "action", "subject")) == [("root", "reset password", "admin")]
    with pytest.raises(BadRequest, match="no user nobody"):
        restore_access("root", "nobody")
