import yaml
from django.contrib.auth.models import User

from stacks.operations.accounts import credentials


def test_an_admin_adds_a_member_and_downloads_a_clouds_yaml(visitor, project):
    User.objects.create_user("bob")
    page = visitor.page
    visitor.click("Project", ".nav")
    page.get_by_label("Username").fill("bob")
    visitor.click("Add member")
    page.get_by_role("combobox", name="Role of bob").select_option("Operator")
    visitor.click("Save the role of bob")
    visitor.sees("bob now has the operator role")

    visitor.click("API secrets")
    page.get_by_label("Label").fill("laptop")
    visitor.click("Make a clouds.yaml")
    with page.expect_download() as download:
        visitor.click("Download")

    auth = yaml.safe_load(download.value.path().read_text())["clouds"]["anneal"]["auth"]
    assert download.value.suggested_filename == "clouds.yaml"
    assert credentials.sign_in(auth["password"]).actor.project == project
