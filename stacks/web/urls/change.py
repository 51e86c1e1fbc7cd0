from django.urls import include, path

from stacks.operations.repairs import REPAIRS
from stacks.web.change import actions, choices, editing, repairing, settings
from stacks.web.stack import deliveries

on_a_stack = [
    path("update", editing.update, name="update"),
    path("cancel", actions.cancel, name="cancel"),
    path("check", actions.check, name="check"),
    path("suspend", actions.suspend, name="suspend"),
    path("resume", actions.resume, name="resume"),
    path("clear-hook", actions.clear_hook, name="clear-hook"),
    path("signal", actions.signal, name="signal"),
    path("settings", settings.settings, name="stack-settings"),
    path("watch", settings.watch, name="watch"),
    path("deliveries", deliveries.deliveries, name="deliveries"),
    path("deliveries/test", deliveries.send_test, name="send-test"),
    path("deliveries/again", deliveries.send_again, name="send-again"),
    path("protect", settings.protect, name="protect"),
    path("unprotect", settings.unprotect, name="unprotect"),
    *(path(f"repair/{name}", repairing.view_of(name), name=name) for name in REPAIRS if name != "restore"),
]
urlpatterns = [
    path("projects/<project_id>/stacks/new", editing.create, name="create"),
    path("projects/<project_id>/choices/<kind>", choices.choices, name="choices"),
    path("stacks/<stack_id>/", include(on_a_stack)),
]
