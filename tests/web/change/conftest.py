import pytest
from django.urls import reverse


@pytest.fixture
def create(project):
    return reverse("create", args=[project.id])
