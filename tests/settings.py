"""The product's settings, in a home of their own."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from stacks.site.keys import make_keys

os.environ["ANNEAL_HOME"] = tempfile.mkdtemp(prefix="anneal-test-")
atexit.register(shutil.rmtree, os.environ["ANNEAL_HOME"], ignore_errors=True)
make_keys(Path(os.environ["ANNEAL_HOME"]))

from stacks.site.settings import *  # noqa: F403
from stacks.site.settings import ALLOWED_HOSTS, ANNEAL_HOME, DATABASES

ALLOWED_HOSTS.append("testserver")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each new test client would first go through all the static files
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": str(ANNEAL_HOME / "test.db")}  # a file, as threads share it
