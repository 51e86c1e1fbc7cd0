import email
import posixpath
from collections.abc import Iterator
from email.encoders import encode_base64
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from typing import Any

from resources.contract import Failure, Store
from resources.heat.software.configs import GROUP, StoredConfig
from resources.schema import ListOf, Map, Text
from resources.values import Values, derived, plain

UUID_LENGTH = 36
ONE_LINE = r"[^\x00-\x1f\x7f\x85\u2028\u2029]*"


class MultipartMime(StoredConfig):
    """Several configs joined into one MIME message, which cloud-init takes as user data."""

    type_name = "OS::Heat::MultipartMime"
    properties = {
        "group": GROUP,
        "parts": ListOf(
            Map(
                {
                    "config": Text(doc="The part's text, or the id of a config.", required=True),
                    "filename": Text(doc="Its file name.", pattern=ONE_LINE),
                    "type": Text(doc="A multipart one adds its parts.", default="text", allowed=("text", "multipart")),
                    "subtype": Text(doc="Its MIME subtype, such as x-shellscript.", pattern=ONE_LINE),
                }
            ),
            doc="The parts, in order.",
            default=[],
        ),
    }

    def body(self, store: Store, values: Values) -> Any:
        texts = [_text(store, part["config"]) for part in values["parts"]]
        parts = [made for part, text in zip(values["parts"], texts, strict=True) for made in _parts(part, text)]
        return derived(MIMEMultipart(_subparts=parts).as_string(), texts, values["parts"])

    def comparable(self, body: Any) -> Any:
        """Return the parts without the boundary between them, which is random."""
        return [part.as_string() for part in parts_in(body)]


def parts_in(text: str) -> list[Message]:
    """Return the innermost parts of a multipart, ready to be packed again. Other text has none."""
    message = email.message_from_string(text)
    return [_in_ascii(part) for part in message.walk() if message.is_multipart() and not part.is_multipart()]


def _in_ascii(part: Message) -> Message:
    """Encode a part that holds other characters than ASCII, which cloud-init would otherwise skip or garble."""
    if not (written := str(part.get_payload())).isascii():
        part.set_payload(written.encode())
        part.set_payload(part.get_payload(decode=True))  # undoes any encoding that the part declares
        del part["Content-Transfer-Encoding"]
        part.set_param("charset", "utf-8")
        encode_base64(part)
    return part


def _text(store: Store, id_or_text: str) -> str:
    config = store.config(id_or_text) if len(id_or_text) == UUID_LENGTH else None
    if config is None:
        return id_or_text
    if not isinstance(config.config, str):
        raise Failure(f"the software config {config.name} is not text, so it cannot be a part")
    return config.config


def _parts(part: Values, text: str) -> Iterator[Message]:
    if part["type"] == "multipart":
        yield from parts_in(text)
        return
    filename = part.get("filename", "")
    subtype = part.get("subtype") or posixpath.splitext(filename)[0] or "plain"
    made = MIMEText(plain(text), subtype)
    if filename:
        made.add_header("Content-Disposition", "attachment", filename=filename)
    yield made
