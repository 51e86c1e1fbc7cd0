from django.urls import path

from stacks.web.plans import reviewing, rules

urlpatterns = [
    path("projects/<project_id>/plans/", reviewing.listing, name="plans"),
    path("projects/<project_id>/plans/rule", rules.of_project, name="project-approval"),
    path("projects/<project_id>/plans/<int:plan_id>", reviewing.plan, name="plan"),
    path("projects/<project_id>/plans/<int:plan_id>/decide", reviewing.decide, name="decide-plan"),
    path("stacks/<stack_id>/approval", rules.of_stack, name="stack-approval"),
]
