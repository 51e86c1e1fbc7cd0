"""Files that a draft names by their address."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from stacks.models import Stack
from tests.api.heat.test_fetching import allowed, forbidden  # noqa: F401 (fixtures)
from tests.fixtures.stack import hot
from tests.web.change.test_editor import form
from tests.web.conftest import words

INNER = hot("resources: {net: {type: OS::Neutron::Net}}")
namings = pytest.mark.parametrize(
    "naming", ["{type: '%s'}", "{type: AWS::CloudFormation::Stack, properties: {TemplateURL: '%s'}}"]
)


def outer(naming, server):
    return hot(f"resources: {{inner: {naming % f'http://{server.host}/inner.yaml'}}}")


@namings
def test_a_preview_fetches_the_file_and_that_text_is_confirmed(operator, create, allowed, naming):  # noqa: F811
    allowed.pages["/inner.yaml"] = INNER.encode()
    assert "Preview fetch it" in words(operator.post(create, form(outer(naming, allowed), do="validate")))
    assert allowed.asked == []

    operator.confirm(operator.post(create, form(outer(naming, allowed))), do="confirm")

    assert Stack.objects.get().revision.source().files == {f"http://{allowed.host}/inner.yaml": INNER}
    assert allowed.asked == ["/inner.yaml"]


@namings
def test_a_file_on_another_host_is_uploaded_instead(operator, create, allowed, forbidden, naming):  # noqa: F811
    fields = form(outer(naming, forbidden))
    assert "is not in ANNEAL_ALLOWED_URL_HOSTS" in words(operator.post(create, fields))

    page = operator.post(create, fields | {"do": "upload", "upload": SimpleUploadedFile("inner.yaml", INNER.encode())})

    assert [file.name for file in page.context["draft"].files] == ["main.yaml", f"http://{forbidden.host}/inner.yaml"]
    assert (page.context["problems"], forbidden.asked) == ([], [])
