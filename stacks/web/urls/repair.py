from django.urls import path

from stacks.web.repair import audit, leftovers, stacks, workers

urlpatterns = [
    path("repair/", stacks.troubled, name="troubled"),
    path("repair/leftovers", leftovers.leftovers, name="leftovers"),
    path("repair/leftovers/<project_id>/<int:leftover_id>", leftovers.leftover, name="leftover"),
    path("repair/workers", workers.workers, name="workers"),
    path("repair/audit", audit.audit, name="audit"),
]
