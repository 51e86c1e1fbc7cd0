from django.urls import path

from stacks.web import healing

urlpatterns = [
    path("stacks/<stack_id>/healing", healing.of_stack, name="healing"),
    path("stacks/<stack_id>/healing/policy", healing.set_for_stack, name="set-healing"),
    path("projects/<project_id>/settings/healing", healing.of_project, name="project-healing"),
    path("projects/<project_id>/settings/healing/policy", healing.set_for_project, name="set-project-healing"),
    path("stacks/<stack_id>/healing/propose", healing.propose_for_stack, name="propose-healing"),
    path("projects/<project_id>/settings/healing/propose", healing.propose_for_project, name="propose-project-healing"),
    path("projects/<project_id>/settings/watch", healing.set_project_watch, name="set-project-watch"),
]
