"""The tags and filters that every template has."""

import functools
import json
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from resources.values import masked
from stacks.hot import Problem
from stacks.hot.reference import ARGUMENTS
from stacks.operations.stacks.value_changes import ValueChange, value_changes
from stacks.operations.stacks.verdicts import verdict_of
from stacks.plan.preview import PropertyChange
from stacks.plan.verdict import Verdict
from stacks.web import badges

register = template.Library()
register.filter("health", badges.health_badge)
register.filter("verdict", verdict_of)
register.filter("condition", badges.condition_badge)
register.filter("record_health", badges.record_health_badge)
register.filter("record_status", badges.record_status_badge)
register.filter("outcome", badges.outcome_badge)
register.filter("event_status", badges.event_badge)
register.filter("operation_heading", badges.operation_heading)
register.filter("operation_title", badges.operation_title)

UNITS = (("d", 86400), ("h", 3600), ("min", 60))
NOTICES = {
    "success": ("ok", "circle-check"),
    "info": ("busy", "info"),
    "warning": ("warn", "triangle-alert"),
    "error": ("bad", "circle-x"),
}
LONGEST_VALUE = 20_000
MOST_LINES = 12  # of a value that is not folded
MOST_PARTS = 50  # of one changed property


@register.simple_tag
@functools.cache
def icon(name: str) -> SafeString:
    sprite = static("vendor/lucide/icons.svg")
    return format_html('<svg class="icon icon-{0}" aria-hidden="true"><use href="{1}#{0}"/></svg>', name, sprite)


@register.simple_tag
@functools.lru_cache(maxsize=256)
def badge(shown: badges.Badge) -> SafeString:
    return format_html('<span class="status {}">{}{}</span>', shown.tone, icon(shown.icon), shown.word)


@register.filter
def status(thing: Any) -> badges.Badge:
    """Returns the status badge of a verdict or an event."""
    return badges.status_badge(thing.action, thing.status)


@register.filter
def tone(verdict: Verdict) -> str:
    return badges.condition_badge(verdict).tone


@register.simple_tag
def notice(level: str, text: object) -> SafeString:
    tone, name = NOTICES[level]
    role = "alert" if level == "error" else "status"
    return format_html('<div class="notice {}" role="{}">{}<div>{}</div></div>', tone, role, icon(name), text)


@register.simple_tag
def when(moment: datetime | float | None) -> str:
    """Renders how long ago a moment was, with the exact time as a tooltip."""
    if not moment:
        return "never"
    exact = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    seconds = time.time() - exact.timestamp()
    ago = next((f"{seconds // length:.0f} {unit} ago" for unit, length in UNITS if seconds >= length), "just now")
    stamps = exact.isoformat(timespec="seconds"), f"{exact:%Y-%m-%d %H:%M:%S} UTC"
    return format_html('<time data-ago datetime="{}" title="{}">{}</time>', *stamps, ago)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


@register.simple_tag
def copy(text: str, short: bool = False) -> str:
    """Renders an id as a button that copies it."""
    if not text:
        return ""
    text = masked(text)
    shown = text[:8] if short and len(text) > 16 else text
    markup = '<button type="button" class="copy" data-copy="{0}" title="Copy {0}">{1}{2}</button>'
    return format_html(markup, text, shown, icon("copy"))


@register.simple_tag
def value(data: Any) -> SafeString:
    """Renders any value from a template or a cloud, with its secrets masked."""
    if data is None:
        return format_html('<span class="muted">{}</span>', "not set")
    data = masked(data)
    text = data if isinstance(data, str) and data else json.dumps(data, ensure_ascii=False)
    if len(text) > 60 and not isinstance(data, str):
        text = json.dumps(data, ensure_ascii=False, indent=2)
    if len(text) > LONGEST_VALUE:
        text = f"{text[:LONGEST_VALUE]}\n… and {len(text) - LONGEST_VALUE:,} more characters"
    code = format_html('<code class="value">{}</code>', text)
    if text.count("\n") < MOST_LINES and len(text) < 80 * MOST_LINES:
        return code
    return format_html(
        '<details class="long"><summary>{}…</summary>{}</details>', " ".join(text[:400].split())[:60], code
    )


@register.inclusion_tag("change/property.html")
def property_change(change: PropertyChange) -> dict[str, Any]:
    """Renders the parts of a property that a preview changes."""
    parts = value_changes(change)
    return {"change": change, "parts": list(map(_told_apart, parts[:MOST_PARTS])), "unshown": len(parts[MOST_PARTS:])}


def _told_apart(part: ValueChange) -> ValueChange:
    """Puts a text in quotes if the other side would look the same without them, as "1" and 1 do."""
    if part.new == json.dumps(part.old):
        return part._replace(new=json.dumps(part.new))
    return part._replace(old=json.dumps(part.old)) if part.old == json.dumps(part.new) else part


@register.simple_tag
def resource_url(stack_id: str, path: str) -> str:
    """Returns a resource's page. The path goes in the query, because a browser would rewrite a name like ".."."""
    return f"{_resource_page(stack_id)}?path={quote(path)}"


@functools.lru_cache(maxsize=64)
def _resource_page(stack_id: str) -> str:
    return reverse("resource", args=[stack_id])


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, label: str, name: str, route: str, *arguments: str) -> SafeString:
    """Renders a sidebar link, marked current on its page and those below it. Stack pages are below "stacks"."""
    url, here = reverse(route, args=arguments), context["request"].path
    current = here.startswith(url) or (route == "stacks" and here.startswith("/stacks/"))
    return format_html('<a href="{}"{}>{}{}</a>', url, _current(current), icon(name), label)


@register.simple_tag(takes_context=True)
def tab(context: template.Context, label: str, route: str, *arguments: str) -> SafeString:
    """Renders a tab, marked current on its own page, or when the page's `tab` names its route."""
    url = reverse(route, args=arguments)
    current = context["request"].path == url or context.get("tab") == route
    return format_html('<a href="{}"{}>{}</a>', url, _current(current), label)


def _current(current: bool) -> SafeString:
    return SafeString(' aria-current="page"' if current else "")


@register.simple_tag
def source_link(stack_id: str, revision: int | None, file: str, line: int) -> SafeString:
    query = urlencode({"revision": revision or "", "file": file})
    url = f"{reverse('template', args=[stack_id])}?{query}#L{line}"
    return format_html('<a class="mono" href="{}">{}</a>', url, f"{file.rpartition('/')[2]}:{line}")


@register.simple_tag
def function_names() -> str:
    """Returns the names of the template language's functions, which get a colour of their own."""
    return " ".join(ARGUMENTS)


@register.filter
def short_file(name: str) -> str:
    """Shortens a file's name to its last two parts if it is a URL, which is how clients name files."""
    return "/".join(name.split("/")[-2:]) if "://" in name else name


@register.filter
def sentence(problem: Problem) -> str:
    """Returns a problem's message without its location. If it has a path, the message is worded to follow that."""
    text = str(Problem(problem.message, suggestion=problem.suggestion))
    return text if problem.path else capfirst(text) or ""
