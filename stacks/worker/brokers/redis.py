"""The optional broker: a Redis list for each lane, and a sorted set of the lanes in the order of their turns."""

import functools
import logging
import time
from typing import Any

import redis
from django.conf import settings
from django.db import transaction
from django_q.brokers import Broker

from stacks.worker.brokers import LONGEST_WAIT

TURNS = "anneal:turns"
LANE = "anneal:lane:"

logger = logging.getLogger(__name__)


class RedisBroker(Broker):  # type: ignore[misc]
    lane = ""

    @staticmethod
    def get_connection(list_key: str | None = None) -> Any:
        return _client(settings.ANNEAL_REDIS_URL)

    def enqueue(self, task: str) -> None:
        transaction.on_commit(functools.partial(self._put, self.lane, task))

    def dequeue(self) -> list[tuple[None, str]]:
        if not (turn := self.connection.bzpopmin(TURNS, LONGEST_WAIT)):
            return []
        lane = turn[1]
        task, more = self.connection.pipeline().lpop(LANE + lane).llen(LANE + lane).execute()
        if more:
            self.connection.zadd(TURNS, {lane: time.time()})
        return [(None, task)] if task else []

    def waiting_lanes(self) -> set[str]:
        return set(self.connection.zrange(TURNS, 0, -1))

    def queue_size(self) -> int:
        return sum(self.connection.llen(LANE + lane) for lane in self.waiting_lanes())

    def purge_queue(self) -> None:
        self.connection.delete(TURNS, *self.connection.scan_iter(f"{LANE}*"))

    def _put(self, lane: str, task: str) -> None:
        try:
            self.connection.pipeline().rpush(LANE + lane, task).zadd(TURNS, {lane: time.time()}, nx=True).execute()
        except redis.RedisError as error:
            logger.warning("Redis did not take a message, so it will be sent again: %s", error)


@functools.cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, decode_responses=True, socket_timeout=5, socket_connect_timeout=2)
