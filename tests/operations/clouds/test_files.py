import io

import pytest

from resources.contract import Failure
from stacks.operations.clouds import Extras, NeedsPassword, WhichCloud, from_clouds_yaml, from_openrc, text_of
from stacks.operations.errors import BadRequest

NOTHING = Extras()
CLOUDS = """\
clouds:
  work:
    auth:
      auth_url: https://keystone.example.org:5000
      username: ann
      password: hunter2
      project_name: shop
      user_domain_name: People
    region_name: North
    identity_api_version: 3
"""
OPENRC = """\
#!/usr/bin/env bash
# Source this file. Don't run it.
for key in $( set | awk '{FS="="}  /^OS_/ {print $1}' ); do unset $key ; done
HOST=keystone.example.org
export OS_AUTH_URL=https://${HOST}:5000/v3  # the public one
export OS_TENANT_NAME="the shop" OS_USER_DOMAIN_NAME='People'
if [ -z "$OS_USER_DOMAIN_NAME" ]; then unset OS_USER_DOMAIN_NAME; fi
OS_USERNAME=ann; export OS_USERNAME
echo "Please enter the password of $OS_USERNAME: "
read -sr OS_PASSWORD_INPUT
export OS_PASSWORD=$OS_PASSWORD_INPUT
export OS_REGION_NAME=${OS_REGION_NAME:-North}
export OS_ENDPOINT_TYPE=internalURL
export PS1='[\\u@\\h \\W(ann)]\\$ '
"""


def as_saved_on_windows(text):
    return text_of(io.BytesIO(text.replace("\n", "\r\n").encode("utf-8-sig")), "file")


@pytest.mark.parametrize("saved", [str, as_saved_on_windows])
def test_a_clouds_yaml_with_one_cloud(saved):
    entry = from_clouds_yaml(saved(CLOUDS), "clouds.yaml", "", NOTHING)
    assert (entry["auth"]["password"], entry["auth"]["project_name"]) == ("hunter2", "shop")
    assert (entry["region_name"], entry["verify"]) == ("North", True)


def test_several_clouds_need_a_choice():
    text = CLOUDS + CLOUDS.removeprefix("clouds:\n").replace("work", "home").replace("ann", "bob")
    with pytest.raises(WhichCloud, match="Choose one of: work, home"):
        from_clouds_yaml(text, "clouds.yaml", "", NOTHING)
    entry = from_clouds_yaml(text, "clouds.yaml", "home", Extras("other", "South"))
    assert (entry["auth"]["username"], entry["auth"]["password"], entry["region_name"]) == ("bob", "other", "South")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", 'c.yaml: a map "clouds" is needed'),
        ("clouds: [work]", 'c.yaml:1: a map "clouds" is needed'),
        ("clouds:\n  work: {profile: vendor}", 'c.yaml:2: a map "auth" is needed'),
        (CLOUDS.replace("    region", "\tregion"), "c.yaml:9: not valid YAML"),
        (CLOUDS.replace("hunter2", "yes"), "c.yaml:6: password must be text"),
        (CLOUDS.replace("hunter2", ""), "c.yaml:6: the password is not written here"),
        (CLOUDS.replace("project_name", "projekt"), "c.yaml:2: project_name or project_id is missing"),
        (CLOUDS.replace("https://", "file://"), "c.yaml:4: auth_url must look like"),
        (CLOUDS.replace("https://", "https://ann:hunter2@"), "c.yaml:4: auth_url must look like"),
        (CLOUDS + "    cacert: ca.pem", "c.yaml:11: cacert names a file, which is not read"),
        (CLOUDS + "    key: client.key", "c.yaml:11: client certificates are not supported"),
        (CLOUDS + "    auth_type: v3oidcdeviceauthz", "c.yaml:11: auth_type must be one of"),
        (CLOUDS + "#" * 600_000, "c.yaml: the file is larger than the limit"),
    ],
    ids=range(13),
)
def test_what_is_wrong_with_a_clouds_yaml_is_said_with_its_line(text, said):
    with pytest.raises((BadRequest, Failure), match=said) as raised:
        from_clouds_yaml(text, "c.yaml", "", NOTHING)
    assert "hunter2" not in str(raised.value)


def test_only_listed_settings_are_copied():
    more = "      trust_id: t\n      granted_token: t\n    cacert: ca.pem\n    if_refused: x\n    region_name"
    entry = from_clouds_yaml(CLOUDS.replace("    region_name", more), "c.yaml", "", Extras(ca_bundle="PEM"))
    assert set(entry) == {"auth", "auth_type", "cacert_pem", "interface", "region_name", "verify"}
    assert set(entry["auth"]) == {"auth_url", "username", "password", "project_name", "user_domain_name"}


@pytest.mark.parametrize("saved", [str, as_saved_on_windows])
def test_an_openrc_that_asks_for_its_password(saved, monkeypatch):
    monkeypatch.setenv("OS_PASSWORD_INPUT", "the server's own")
    with pytest.raises(NeedsPassword, match="rc:11: "):
        from_openrc(saved(OPENRC), "rc", NOTHING)
    entry = from_openrc(saved(OPENRC), "rc", Extras("hunter2"))
    assert (entry["region_name"], entry["interface"]) == ("North", "internal")
    assert entry["auth"] == {
        "auth_url": "https://keystone.example.org:5000/v3",
        "username": "ann",
        "password": "hunter2",
        "project_name": "the shop",
        "user_domain_name": "People",
    }


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("'a$b \"c\" `d`'", 'a$b "c" `d`'),
        (r'"a\$b\"c\d"', 'a$b"c\\d'),
        (r"a\ b#c$", "a b#c$"),
        ("'it'\"'\"'s'", "it's"),
        ("$OS_USERNAME-é", "ann-é"),
    ],
)
def test_quotes_mean_what_they_do_in_a_shell(written, meant):
    assert from_openrc(f"{OPENRC}export OS_PASSWORD={written}", "rc", NOTHING)["auth"]["password"] == meant


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("export OS_USERNAME=$(touch {ran})", "only a shell could tell OS_USERNAME"),
        ('export OS_USERNAME="`touch {ran}`"', "only a shell could tell OS_USERNAME"),
        ('export OS_USERNAME="ann', "the value of OS_USERNAME does not end"),
        ("export OS_USERNAME = ann", "remove the space"),
        ("export OS_CACERT={ran}", "cacert names a file"),
        ("export OS_AUTH_TYPE=v3totp", "auth_type must be one of"),
    ],
)
def test_what_is_wrong_with_an_openrc_is_said_and_nothing_is_run(line, said, tmp_path):
    with pytest.raises(BadRequest, match=f"rc:15: {said}"):
        from_openrc(OPENRC + line.format(ran=tmp_path / "ran"), "rc", Extras("hunter2"))
    assert list(tmp_path.iterdir()) == []


def test_variables_cannot_grow_without_end():
    with pytest.raises(BadRequest, match="only a shell could tell"):
        from_openrc(OPENRC + "A=x\n" + "A=$A$A\n" * 100 + "OS_USERNAME=$A", "rc", NOTHING)
