from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from stacks.site.keys import Keys, load_keys, make_keys


def test_starts_at_the_same_moment_agree_on_one_private_file(tmp_path):
    with ThreadPoolExecutor(8) as starts:
        seen = list(starts.map(lambda _: (make_keys(tmp_path), load_keys(tmp_path))[1], range(8)))

    assert seen == [load_keys(tmp_path)] * 8 != [Keys()] * 8
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [("keys.json", 0o600)]


def test_a_damaged_file_is_refused_and_kept(tmp_path):
    (tmp_path / "keys.json").write_text('{"signing": "abc')

    make_keys(tmp_path)

    with pytest.raises(ImproperlyConfigured, match="Cannot read the keys in"):
        load_keys(tmp_path)
    assert (tmp_path / "keys.json").read_text() == '{"signing": "abc'
