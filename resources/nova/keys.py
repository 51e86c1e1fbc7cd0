"""Generates key pairs, which Nova no longer does."""

import datetime

_YEARS_VALID = 10


def generate(kind: str, name: str) -> tuple[str, str]:
    """The public key, or the certificate if the kind is x509, and the private key. RSA, which every guest takes."""
    # Most processes never make a key, so they are spared loading these.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

    key = rsa.generate_private_key(public_exponent=65537, key_size=3072)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
    if kind != "x509":
        return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode(), private
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[:64])])
    now = datetime.datetime.now(datetime.UTC)
    until = now + datetime.timedelta(days=365 * _YEARS_VALID)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number(), now, until)
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.CLIENT_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(Encoding.PEM).decode(), private
