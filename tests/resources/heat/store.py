"""A Store and guests' URLs that live in memory, for testing types without the engine."""

from collections import defaultdict

from resources.values import SecretText


class MemoryStore:
    def __init__(self):
        self.configs = {}
        self.saved_deployments = {}
        self.boxes = defaultdict(list)

    @property
    def is_empty(self):
        return not (self.configs or self.saved_deployments or any(self.boxes.values()))

    def config(self, config_id):
        return self.configs.get(config_id)

    def save_config(self, config):
        self.configs[config.id] = config

    def delete_config(self, config_id):
        self.configs.pop(config_id, None)

    def deployment(self, deployment_id):
        return self.saved_deployments.get(deployment_id)

    def deployments(self, server_id):
        return [found for found in self.saved_deployments.values() if found.server_id == server_id]

    def save_deployment(self, deployment):
        self.saved_deployments[deployment.id] = deployment

    def delete_deployment(self, deployment_id):
        self.saved_deployments.pop(deployment_id, None)

    def post(self, box, message):
        self.boxes[box].append(message)

    def messages(self, box):
        return list(self.boxes[box])

    def empty(self, box):
        self.boxes.pop(box, None)


class FixedUrls:
    def __init__(self, token="record"):
        self.token = token

    def signal(self):
        return SecretText(f"http://anneal.test/signal/{self.token}")

    def metadata(self):
        return SecretText(f"http://anneal.test/metadata/{self.token}")
