from django.urls import path

from stacks.web import examples, sandbox

urlpatterns = [
    path("projects/<project_id>/examples/", examples.examples, name="examples"),
    path("projects/<project_id>/examples/<slug>", examples.launch, name="launch"),
    path("stacks/<stack_id>/guide/<int:number>", examples.take_step, name="guide-step"),
    path("projects/<project_id>/sandbox/", sandbox.sandbox, name="sandbox"),
    path("projects/<project_id>/sandbox/tamper", sandbox.tamper, name="tamper"),
    path("projects/<project_id>/sandbox/quotas", sandbox.set_quota, name="set-quota"),
    path("projects/<project_id>/sandbox/faults", sandbox.add_fault, name="add-fault"),
    path("projects/<project_id>/sandbox/faults/clear", sandbox.clear_fault, name="clear-fault"),
]
