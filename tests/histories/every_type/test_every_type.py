"""ANNEAL_HISTORIES and ANNEAL_SEED choose how many histories are tried, and which. ANNEAL_TEST_CLOUD chooses where.

ANNEAL_JOURNAL names a file that gets each result as it comes. A run leaves out what that file has as passed.
"""

import math
import os

import pytest

from resources.registry import all_types
from tests.histories.every_type.journal import Journal
from tests.histories.every_type.scenes import SCENES
from tests.histories.every_type.search import failure_of

HISTORIES = int(os.environ.get("ANNEAL_HISTORIES", "0"))
SEED = int(os.environ.get("ANNEAL_SEED", "1"))
FEW = ("OS.Cinder.VolumeAttachment", "OS.Designate.RecordSet", "OS.Neutron.FloatingIP", "OS.Octavia.PoolMember")
FEW += ("OS.Nova.Server-boot-volume", "OS.Nova.Server-rebuilt", "OS.Heat.ResourceGroup", "OS.Swift.Container")
WRAPPING = {"OS::Heat::Stack", "AWS::CloudFormation::Stack"}  # these wrap any scene
ROUNDS = range(SEED, SEED + math.ceil(HISTORIES / len(SCENES)))
CHOSEN = [(scene, n) for n in ROUNDS for scene in SCENES][:HISTORIES] or [(scene, SEED) for scene in FEW]
JOURNAL = Journal(os.environ.get("ANNEAL_JOURNAL"))


@pytest.mark.long
@pytest.mark.parametrize(("scene", "number"), JOURNAL.not_passed(CHOSEN))
def test_a_history_keeps_the_promise(scene, number, make_sandbox, request):
    if os.environ.get("ANNEAL_TEST_CLOUD"):
        story = failure_of(scene, number, make_sandbox, request.getfixturevalue("real_cloud_for")(SCENES[scene]))
    else:
        request.getfixturevalue("passing_states")
        story = failure_of(scene, number, make_sandbox, shrink=bool(os.environ.get("ANNEAL_SHRINK")))
    JOURNAL.add(scene, number, story)
    if story:
        pytest.fail(story, pytrace=False)


def test_every_type_is_in_a_scene():
    used = {name for case in SCENES.values() for name in (case.type_name, *(t for t, _ in case.given.values()))}
    used = {all_types()[name].type_name for name in used} | WRAPPING
    assert {kind.type_name for kind in all_types().values()} - used == set()
