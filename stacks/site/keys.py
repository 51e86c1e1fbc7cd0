"""The keys in ANNEAL_HOME, made on first use."""

import json
import secrets
from pathlib import Path
from typing import Any


def load_keys(home: Path) -> dict[str, Any]:
    path = home / "keys.json"
    if not path.exists():
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        keys = {"signing": secrets.token_hex(32), "data": [secrets.token_hex(32)], "sandbox": secrets.token_hex(32)}
        path.touch(mode=0o600)
        path.write_text(json.dumps(keys))
    return dict(json.loads(path.read_text()))
