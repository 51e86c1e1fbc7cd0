from django.urls import reverse

from stacks.models import Stack
from tests.fixtures.heat import NETWORK, blocked
from tests.web.conftest import words


def test_a_broken_stack_with_a_hidden_parameter_is_previewed_and_imported(admin, project, heat, cloud):
    template = NETWORK + "parameters: {word: {type: string, hidden: true}}"
    made, _, _ = blocked(heat, cloud, template, environment={"parameters": {"word": "sesame42"}}, hidden=["word"])
    address = reverse("import-heat", args=[project.id])
    assert "shop" in admin.text(address, url=heat.url)

    asking = admin.get(address, {"url": heat.url, "stack": made.id})
    assert "give their values: word" in words(asking)
    shown = admin.confirm(asking, address, **{"hidden:word": "sesame42"})
    assert "port JUNK" in words(shown) and "sesame42" not in shown.text and not Stack.objects.exists()

    assert "Skip and retain" in words(admin.confirm(shown, address))
    assert Stack.objects.get().parameters["word"] == "sesame42"
    assert "Imported" in admin.text(address, url=heat.url)


def test_only_an_admin_gives_an_address(operator, project, heat):
    address = reverse("import-heat", args=[project.id])
    assert "has no Heat" in operator.text(address)
    assert operator.get(address, {"url": heat.url}).status_code == 403
    assert operator.post(address, {"url": heat.url, "stack": "shop", "checksum": "1"}).status_code == 403
    assert heat.tokens == set()


def test_a_damaged_form_is_refused(admin, project, heat):
    answer = admin.post(reverse("import-heat", args=[project.id]), {"url": heat.url, "stack": "shop", "kept": "x:y"})
    assert answer.status_code == 400
