"""AWS::S3::Bucket."""

from collections.abc import Iterable
from dataclasses import replace

from resources.aws.ec2.translated import Translated, as_map, maps_in, tags
from resources.contract import Change, Context, Done, Effect, InUse, NotYet, Observation, Thing
from resources.schema import Attribute, Flaw, Map, Text
from resources.swift import headers
from resources.swift.container import ACCESS, OWN, Container
from resources.values import Values

# Swift's lists of who may read and who may write. The project's own members need no entry.
_ACCESS_LISTS = {
    **dict.fromkeys(("Private", "BucketOwnerRead", "BucketOwnerFullControl"), ("", "")),
    "AuthenticatedRead": ("{project}:*", ""),
    "PublicRead": (".r:*", ""),
    "PublicReadWrite": (".r:*", "*:*"),  # Swift lets nobody write without a token
}
_PAGES = {"IndexDocument": "Web-Index", "ErrorDocument": "Web-Error"}


class Bucket(Translated):
    """A Swift container. One that is not empty is not deleted."""

    type_name = "AWS::S3::Bucket"
    inner = Container()
    properties = {
        "AccessControl": Text(
            doc="Who may use it besides the project's members. AuthenticatedRead is anybody with a role in the "
            "project. With PublicReadWrite, anybody may read, and every user of the cloud may write.",
            default="Private",
            allowed=tuple(_ACCESS_LISTS),
            updatable=True,
        ),
        "WebsiteConfiguration": Map(
            {
                "IndexDocument": headers.HeaderText(doc="The object to serve for a folder."),
                "ErrorDocument": headers.HeaderText(doc="The object to serve for an error, after its status."),
            },
            doc="Settings for Swift's static web sites.",
            updatable=True,
        ),
        "Tags": tags("Its metadata, each under S3-Tag- and its key.", updatable=True),
    }
    attributes = {"DomainName": Attribute("The host that serves it."), "WebsiteURL": Attribute("Its URL.")}
    meanings = {"AccessControl": ACCESS[0], "WebsiteConfiguration": OWN, "Tags": OWN}

    def check(self, written: Values) -> Iterable[Flaw]:
        flaws: list[Flaw] = []
        headers.Metadata().clean(as_map(written.get("Tags")), ("Tags",), flaws)
        return flaws

    def reshaped(self, values: Values) -> Values:
        lists = _ACCESS_LISTS.get(values.get("AccessControl", ""), ("", ""))
        return {**dict(zip(ACCESS, lists, strict=True)), OWN: _pages(values) | _tags(values)}

    def completed(self, ctx: Context, inner: Values) -> Values:
        return {**inner, ACCESS[0]: inner[ACCESS[0]].format(project=ctx.cloud.tenant)}

    def own_attributes(self, inner: Values) -> Values:
        return {name: inner[name] for name in ("DomainName", "WebsiteURL")}

    def observe(self, ctx: Context, thing: Thing) -> Observation:
        recorded, wanted = thing.values, self.completed(ctx, self._values(thing.values))
        seen = self.inner.observe(ctx, replace(thing, values=wanted))
        values, metadata = dict(recorded), seen.values[OWN]
        if any(seen.values[name] != wanted[name] for name in ACCESS):
            values["AccessControl"] = "read: {}; write: {}".format(*(seen.values[name] for name in ACCESS))
        for name, given in (("WebsiteConfiguration", _pages(recorded)), ("Tags", _tags(recorded))):
            if (held := {key: metadata[key] for key in given}) != given:
                values[name] = held
        return replace(seen, values=values, attributes=self._attributes(seen.attributes))

    def update_effects(self, ctx: Context, thing: Thing, change: Change) -> Iterable[Effect]:
        wanted = self.completed(ctx, self._values(change.values))
        names = frozenset(ACCESS if "AccessControl" in change.names else ())
        return self.inner.update_effects(ctx, self._thing(thing), Change(wanted, names))

    def delete(self, ctx: Context, thing: Thing) -> Done | NotYet:
        try:
            return super().delete(ctx, thing)
        except InUse:
            raise InUse(f'The bucket "{thing.physical_id}" is not empty.', status=409) from None


def _pages(values: Values) -> dict[str, str]:
    sites = maps_in([values.get("WebsiteConfiguration")])
    return {key: site[name] for site in sites for name, key in _PAGES.items() if name in site}


def _tags(values: Values) -> dict[str, str]:
    return {f"S3-Tag-{key}": value.strip() for key, value in as_map(values.get("Tags")).items()}
