import base64
import email
import gzip
import json
import random
import subprocess
from urllib.parse import unquote

import pytest

from resources.contract import Config, Context, Failure
from resources.nova.servers import user_data
from tests.resources.heat.store import FixedUrls, MemoryStore

CONFIG_ID = "3f729e7e-a698-4ee3-8a5e-0db84f16d1e1"


@pytest.fixture
def ctx():
    return Context(None, MemoryStore(), FixedUrls(), "token", "name", metadata={"packages": ["ssh"]})


def sent(ctx, form, text):
    return base64.b64decode(user_data.encoded(ctx, {"user_data_format": form, "user_data": text}))


def parts(content):
    return {part.get_filename(): part for part in email.message_from_string(content.decode()).get_payload()}


def boot(content, root):
    """Does what cloud-init does with a multipart, under `root`."""

    def text(part):
        return part.get_payload(decode=True).decode().replace("/var/l", f"{root}/var/l")

    (root / "var/log").mkdir(parents=True)
    module, scripts = {}, []
    for part in parts(content).values():
        if part.get_content_type() == "text/part-handler":
            exec(text(part), module)
            module["handle_part"](None, "__begin__", None, None)
        elif part.get_content_type() == "text/cloud-boothook":
            subprocess.run(["sh", "-c", text(part)], check=True)
        elif part.get_content_type() in ("text/x-shellscript", "text/plain"):
            scripts.append(text(part))
        elif part.get_content_type() in module["list_types"]():
            module["handle_part"](None, part.get_content_type(), part.get_filename(), text(part))
    return [subprocess.run(["sh", "-c", script]).returncode for script in scripts]


def test_raw_data_is_sent_as_it_is_or_fetched_from_a_config(ctx):
    ctx.store.save_config(Config(CONFIG_ID, "config", config="#cloud-config\n"))

    assert sent(ctx, "RAW", "héllo") == "héllo".encode()
    assert sent(ctx, "RAW", CONFIG_ID) == b"#cloud-config\n"


@pytest.mark.parametrize("status", [0, 3])
def test_a_cfntools_script_runs_with_its_metadata_in_place(ctx, tmp_path, status):
    script = f"#!/bin/sh\necho héllo\ncat /var/lib/heat-cfntools/cfn-init-data\nexit {status}"

    assert boot(sent(ctx, "HEAT_CFNTOOLS", script), tmp_path) == [status]

    assert (tmp_path / "var/log/heat-provision.log").read_text() == 'héllo\n{"packages": ["ssh"]}'
    assert (tmp_path / "var/lib/heat-cfntools/provision-finished").exists() is (status == 0)


def test_software_config_keeps_the_users_parts_and_tells_the_agent_where_to_poll(ctx, tmp_path):
    own = 'Content-Type: multipart/mixed; boundary="b"\n\n--b\nContent-Type: text/x-shellscript\n\nexit 7\n--b--\n'

    assert boot(sent(ctx, "SOFTWARE_CONFIG", own), tmp_path) == [7]

    first = tmp_path / "var/lib/heat-cfntools/cfn-init-data"
    assert json.loads(first.read_text())["os-collect-config"]["request"]["metadata_url"] == ctx.urls.metadata()
    assert first.stat().st_mode & 0o077 == 0


def test_ignition_gets_the_agents_configuration_as_a_file(ctx):
    written = {"ignition": {"version": "3.0.0"}, "storage": {"files": [{"path": "/etc/motd"}]}}

    own, added, _ = json.loads(sent(ctx, "SOFTWARE_CONFIG", json.dumps(written)))["storage"]["files"]

    assert (own["path"], added["path"]) == ("/etc/motd", "/var/lib/heat-cfntools/cfn-init-data")
    assert "os-collect-config" in json.loads(unquote(added["contents"]["source"].removeprefix("data:,")))


def test_too_much_is_compressed_where_that_helps_and_otherwise_refused(ctx):
    script = "#!/bin/sh\n" + "echo again\n" * 9000
    assert parts(gzip.decompress(sent(ctx, "HEAT_CFNTOOLS", script)))["cfn-userdata"].get_payload() == script

    with pytest.raises(Failure, match="Nova accepts 65535"):
        sent(ctx, "HEAT_CFNTOOLS", random.Random(0).randbytes(60_000).hex())


def test_cfntools_data_that_is_no_script_is_not_run(ctx, tmp_path):
    assert boot(sent(ctx, "HEAT_CFNTOOLS", f"#cloud-config\ntouch {tmp_path}/ran"), tmp_path) == [0]

    assert not (tmp_path / "ran").exists()
    assert "not run" in (tmp_path / "var/log/heat-provision.log").read_text()


@pytest.mark.parametrize("form", ["HEAT_CFNTOOLS", "SOFTWARE_CONFIG"])
def test_the_links_to_cfntools_are_made_before_the_script_runs(ctx, tmp_path, monkeypatch, form):
    tool = tmp_path / "cfn-create-aws-symlinks"
    tool.write_text(f"#!/bin/sh\ntouch {tmp_path}/linked")
    tool.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    assert boot(sent(ctx, form, f"#!/bin/sh\ntest -e {tmp_path}/linked"), tmp_path) == [0]


@pytest.mark.parametrize(
    ("header", "written"),
    [
        ("", "é €"),
        ("Content-Transfer-Encoding: 8bit\n", "é €"),
        ("Content-Transfer-Encoding: quoted-printable\n", "=C3=A9 €"),
    ],
)
def test_a_written_multipart_keeps_characters_beyond_ascii(ctx, tmp_path, header, written):
    part = f"Content-Type: text/x-shellscript\n{header}\necho {written} >/var/log/said"

    boot(sent(ctx, "SOFTWARE_CONFIG", f'Content-Type: multipart/mixed; boundary="b"\n\n--b\n{part}\n--b--\n'), tmp_path)

    assert (tmp_path / "var/log/said").read_text() == "é €\n"
