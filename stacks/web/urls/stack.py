from django.urls import include, path

from stacks.web.stack import events, history, operation, overview, resource, revisions, snapshots

pages = [
    path("", overview.resources, name="stack"),
    path("outputs", overview.outputs, name="outputs"),
    path("resource", resource.resource, name="resource"),
    path("events", events.events, name="events"),
    path("history", history.history, name="history"),
    path("operations/<int:operation_id>", operation.operation, name="operation"),
    path("template", revisions.template, name="template"),
    path("compare", revisions.compare, name="compare"),
    path("revisions/<int:number>.zip", revisions.download, name="download"),
    path("snapshots", snapshots.snapshots, name="snapshots"),
    path("snapshots/take", snapshots.take, name="take-snapshot"),
    path("snapshots/<snapshot_id>/restore", snapshots.restore, name="restore-snapshot"),
    path("snapshots/<snapshot_id>/delete", snapshots.delete, name="delete-snapshot"),
]
urlpatterns = [path("stacks/<stack_id>/", include(pages))]
