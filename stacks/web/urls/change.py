from django.urls import include, path

from stacks.web.change import actions, editing, marks, moves

on_a_stack = [
    path("update", editing.update, name="update"),
    path("retry", moves.retry, name="retry"),
    path("roll-back", moves.roll_back, name="roll-back"),
    path("cancel", moves.cancel, name="cancel"),
    path("delete", moves.delete, name="delete"),
    path("check", actions.check, name="check"),
    path("recover", actions.recover, name="recover"),
    path("suspend", actions.suspend, name="suspend"),
    path("resume", actions.resume, name="resume"),
    path("clear-hook", actions.clear_hook, name="clear-hook"),
    path("signal", actions.signal, name="signal"),
    path("mark-unhealthy", marks.unhealthy, name="mark-unhealthy"),
    path("mark-healthy", marks.healthy, name="mark-healthy"),
]
urlpatterns = [
    path("projects/<project_id>/stacks/new", editing.create, name="create"),
    path("stacks/<stack_id>/", include(on_a_stack)),
]
