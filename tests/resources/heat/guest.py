"""Plays a server's agent, over the URLs that it is given."""

import json
from urllib.parse import urlsplit


class Guest:
    def __init__(self, client, collect_config=None):
        self.client, self.collect_config = client, collect_config

    def send(self, url, message, method="POST"):
        return self.client.generic(method, urlsplit(url).path, json.dumps(message), "application/json").status_code

    def offers(self):
        """Each deployment's inputs, by name."""
        polled = self.client.get(urlsplit(self.collect_config["request"]["metadata_url"]).path).json()
        return [{item["name"]: item["value"] for item in config["inputs"]} for config in polled["deployments"]]

    def answer(self, **result):
        """Answers every deployment, and returns the actions that they were for."""
        offers = self.offers()
        for offer in offers:
            assert self.send(offer["deploy_signal_id"], result, offer["deploy_signal_verb"]) == 200
        return [offer["deploy_action"] for offer in offers]
