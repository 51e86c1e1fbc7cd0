from resources.values import derived, has_secret, marked_like, masked, plain, scrub, secret, secrets_in


def test_a_secret_is_masked_wherever_it_sits():
    assert masked({"user": "root", "keys": [secret("hunter2"), secret(1234)]}) == {
        "user": "root",
        "keys": ["******", "******"],
    }


def test_what_is_computed_from_a_secret_is_secret():
    assert has_secret(derived("a-hunter2", ["a", secret("hunter2")]))
    assert not has_secret(derived("a-b", ["a", "b"]))


def test_an_echoed_secret_is_recognised():
    known = secrets_in({"password": secret("hunter2")})
    assert masked(marked_like({"name": "db-hunter2", "zone": "a"}, known)) == {"name": "******", "zone": "a"}
    assert scrub("bad name db-hunter2", known) == "bad name db-******"


def test_plain_gives_exact_types():
    assert [type(item) for item in plain(secret(["a", 1, 1.5]))] == [str, int, float]
