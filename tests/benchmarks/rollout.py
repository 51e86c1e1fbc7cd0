"""Rolls a new image out to 100 stacks, of which three fail, kills Anneal on the way, and rolls all back.

python -m tests.benchmarks.rollout [--stacks N] [--browser FOLDER]

It does so by command, with only a clouds.yaml. With --browser it does it again in Chromium, and keeps screenshots.
"""

import argparse
import os
import re
import shlex
import signal
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import django
import psutil

from tests.processes.installation import PASSWORD, Installation
from tests.processes.services import free_port, wait_for

TEMPLATE = """
heat_template_version: 2021-04-16
parameters:
  image: {type: string, default: cirros}
  password: {type: string, hidden: true, default: not-to-be-shown}
resources:
  server:
    type: OS::Nova::Server
    properties: {image: {get_param: image}, flavor: m1.tiny, networks: [allocate_network: none]}
"""
IMAGE = "ubuntu"
FAILING = (0.25, 0.45, 0.65)  # how far down the list the stacks that fail are
PATIENCE = 1800  # seconds


class Fleet:
    def __init__(self, anneal, count):
        self.anneal, self.count, self.up = anneal, count, anneal.start("up", "--port", free_port())
        self.client = anneal.client()
        self.client.sandbox("PUT", "/control/quotas", {"quotas": dict.fromkeys(("instances", "cores", "ram"), 10**6)})
        self.upload_image()
        for number in range(count):
            self.client.heat("POST", "/stacks", {"stack_name": f"web-{number:03}", "template": TEMPLATE, "tags": "web"})
        wait_for(lambda: self.statuses() == {"COMPLETE": count}, "the stacks", PATIENCE)
        (self.old_image,) = self.images()

    def upload_image(self):
        fields = {"name": IMAGE, "disk_format": "raw", "container_format": "bare"}
        image = self.client.sandbox("POST", "/image/v2/images", fields)["id"]
        content = {"data": bytes(16), "headers": {"Content-Type": "application/octet-stream"}}
        self.client.session.put(f"/v2/images/{image}/file", endpoint_filter={"service_type": "image"}, **content)

    def query(self, sql):
        with closing(sqlite3.connect(self.anneal.home / "anneal.db", timeout=60)) as database:
            return database.execute(sql).fetchall()

    def statuses(self):
        time.sleep(0.5)
        return dict(self.query("SELECT status, COUNT(*) FROM stacks_stack GROUP BY 1"))

    def states(self, rollout):
        time.sleep(0.1)
        return dict(
            self.query(f"SELECT state, COUNT(*) FROM stacks_rollouttarget WHERE rollout_id = {rollout} GROUP BY 1")
        )

    def images(self):
        """Counts the cloud's servers by their image."""
        servers = self.client.sandbox("GET", "/compute/v2.1/servers/detail")["servers"]
        return Counter(server["image"]["id"] for server in servers)

    def doom_three(self):
        owned = "SELECT physical_id FROM stacks_storedrecord r JOIN stacks_stack s ON s.id = r.stack_id ORDER BY s.name"
        servers = [server for (server,) in self.query(owned)]
        for server in (servers[int(share * self.count)] for share in FAILING):
            fault = {"method": "POST", "path": f"/servers/{server}/action", "effect": "error", "count": 1}
            self.client.sandbox("POST", "/control/faults", {"fault": fault | {"message": "The host is out of disk."}})

    def kill_in_mid_batch(self, rollout):
        def under_way():
            found = self.states(rollout)
            return found.get("succeeded", 0) > 1 and found.get("running") and found

        wait_for(under_way, "a whole batch to be under way", PATIENCE)
        for process in self.up.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        print(f"  Killed at {self.states(rollout)}", flush=True)
        self.up.stop(signal.SIGKILL)
        self.up.start()

    def check_stopped(self, rollout):
        """Each stack that was started was started once, and the cloud has the new image just there."""
        states = self.states(rollout)
        starts = self.query(
            f"SELECT COUNT(*) FROM stacks_operation WHERE reason LIKE 'Rollout {rollout}:%' GROUP BY stack_id"
        )
        assert states["failed"] == len(FAILING) and states["waiting"] > 0, states
        assert starts == [(1,)] * (states["succeeded"] + states["failed"])
        assert states["waiting"] <= self.images()[self.old_image] <= states["waiting"] + states["failed"]
        print(f"  Stopped at {states}", flush=True)

    def check_rolled_back(self):
        assert (self.images(), self.statuses()) == ({self.old_image: self.count}, {"COMPLETE": self.count})
        print(f"  Rolled back: all {self.count} servers have the old image", flush=True)


def by_command(fleet):
    elsewhere = {
        "ANNEAL_HOME": "/nonexistent",
        "OS_CLOUD": "anneal",
        "OS_CLIENT_CONFIG_FILE": str(fleet.anneal.clouds_yaml),
    }

    def run(*words, code=0):
        began, result = time.monotonic(), fleet.anneal.run("rollout", *words, check=False, **elsewhere)
        print(f"$ anneal rollout {shlex.join(words)}\n{result.stdout}({time.monotonic() - began:.1f} s)", flush=True)
        assert result.returncode == code, result.stderr
        return re.search(r"^Rollout (\d+) is", result.stdout, re.MULTILINE)[1]

    rollout = run("preview", "--tag", "web", "-P", f"image={IMAGE}")
    run("start", rollout, "--reason", "New image", "--canary", "1", "--batch-size", "10", "--stop-after", "3")
    fleet.kill_in_mid_batch(rollout)
    run("show", rollout, "--wait", code=1)
    fleet.check_stopped(rollout)
    run("start", run("roll-back", rollout), "--reason", "Three failed", "--wait")


def in_browser(fleet, folder):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # only so that the fixtures can be imported
    django.setup()
    from playwright.sync_api import sync_playwright

    from tests.fixtures.browser import Visitor, launch

    def reaches(state, picture):
        page.locator("#rollout-state .status", has_text=state).wait_for(timeout=PATIENCE * 1000)
        page.screenshot(path=folder / f"{picture}.png")

    def type_in(label, text):
        page.get_by_label(label).fill(text)
        visitor.clicks += 1

    with sync_playwright() as playwright, closing(launch(playwright)) as browser:
        visitor = Visitor(browser, fleet.anneal.url)
        page = visitor.page
        visitor.sign_in("admin", PASSWORD)
        visitor.start_at_the_list()
        visitor.click("web", "tbody tr:first-child")
        page.screenshot(path=folder / "list.png")
        visitor.click("Roll out")
        page.keyboard.type(IMAGE)
        page.screenshot(path=folder / "form.png")
        visitor.click("Preview")
        reaches("Ready to start", "preview")
        type_in("Reason", "New image")
        type_in("Stop after failures", "3")
        visitor.click(f"Start on {fleet.count} stacks")
        reaches("Running", "running")
        print(f"In the browser: running after {visitor.clicks} clicks, two of them into fields", flush=True)
        assert visitor.clicks <= 6
        fleet.kill_in_mid_batch(rollout := page.url.split("/")[-2])
        page.locator("#note", has_text=re.compile(r"threshold of 3\.$")).wait_for(timeout=PATIENCE * 1000)
        reaches("Stopped", "stopped")
        fleet.check_stopped(rollout)
        visitor.click("Repair", ".nav")
        page.screenshot(path=folder / "repair.png")
        page.go_back()
        visitor.click("Roll all back")
        reaches("Ready to start", "rollback")
        type_in("Reason", "Three failed")
        page.keyboard.press("Enter")
        reaches("Finished", "finished")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stacks", type=int, default=100, help="at least 40 (default: %(default)s)")
    parser.add_argument("--browser", type=Path, metavar="FOLDER", help="for the screenshots")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="anneal-") as folder, Installation(folder) as anneal:
        fleet = Fleet(anneal, options.stacks)
        fleet.doom_three()
        by_command(fleet)
        fleet.check_rolled_back()
        if options.browser:
            fleet.doom_three()
            in_browser(fleet, options.browser)
            fleet.check_rolled_back()


if __name__ == "__main__":
    main()
