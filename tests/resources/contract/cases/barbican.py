from tests.resources.contract.case import Case, Ref, Unique

B, KEYS = "OS::Barbican::", "key-manager"
KEY = {"algorithm": "aes", "bit_length": 256, "mode": "cbc", "expiration": "2090-01-01T00:00:00"}


def get(cloud, ref):
    return cloud.call(KEYS, "GET", ref[ref.rindex("/v1/") :])


def described(cloud, ref, *names):
    """Returns some of a secret's fields, and then its payload."""
    row = get(cloud, ref)
    payload = cloud.download(KEYS, f"{ref[ref.rindex('/v1/') :]}/payload", row["content_types"]["default"])
    return [*(row[name] for name in names), payload]


def entries(cloud, ref):
    return {entry["name"]: entry["secret_ref"] for entry in get(cloud, ref)["secret_refs"]}


def container(type_name, names, create=None):
    return Case(
        B + type_name,
        {"name": Unique("bundle"), **(create or {f"{name}_ref": Ref(name) for name in names})},
        given={name: (B + "Secret", {"payload": f"the {name} of the shop"}) for name in names},
        replace={"name": Unique("other")},
        look=lambda cloud, thing: entries(cloud, thing.physical_id),
        created={name: Ref(name) for name in names},
        needs=(KEYS,),
    )


CASES = [
    Case(
        B + "Secret",
        {"name": Unique("password"), "payload": "open sesame\n", "secret_type": "passphrase"},
        replace={"payload": "shut sesame"},
        look=lambda cloud, thing: described(cloud, thing.physical_id, "name", "secret_type"),
        created=[Unique("password"), "passphrase", b"open sesame"],
        needs=(KEYS,),
    ),
    Case(
        B + "Secret",
        KEY
        | {"payload": "/wD/", "payload_content_type": "application/octet-stream", "payload_content_encoding": "base64"},
        label="bytes",
        replace={"mode": "ctr"},
        look=lambda cloud, thing: described(cloud, thing.physical_id, *KEY),
        created=[*KEY.values(), b"\xff\x00\xff"],
        needs=(KEYS,),
    ),
    container("GenericContainer", ["a", "b"], {"secrets": [{"name": name, "ref": Ref(name)} for name in "ab"]}),
    container("CertificateContainer", ["certificate", "private_key", "private_key_passphrase", "intermediates"]),
    container("RSAContainer", ["public_key", "private_key", "private_key_passphrase"]),
    Case(
        B + "Order",
        KEY | {"type": "key", "name": Unique("key"), "payload_content_type": "application/octet-stream"},
        replace={"bit_length": 128},
        look=lambda cloud, thing: described(cloud, get(cloud, thing.physical_id)["secret_ref"], "name", *KEY)[:-1],
        created=[Unique("key"), *KEY.values()],
        needs=(KEYS,),
    ),
    Case(
        B + "Order",
        {"type": "asymmetric", "algorithm": "rsa", "bit_length": 2048, "pass_phrase": "open sesame"},
        label="pair",
        replace={"pass_phrase": None},
        look=lambda cloud, thing: sorted(entries(cloud, get(cloud, thing.physical_id)["container_ref"])),
        created=["private_key", "private_key_passphrase", "public_key"],
        needs=(KEYS,),
    ),
]
