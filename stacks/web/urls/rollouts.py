from django.urls import include, path

from stacks.web.rollouts import choosing, following

pages = [
    path("", following.rollouts, name="rollouts"),
    path("new", choosing.new, name="new-rollout"),
    path("<int:rollout_id>/", following.rollout, name="rollout"),
    path("<int:rollout_id>/control", following.control, name="control-rollout"),
    path("<int:rollout_id>/stacks/<int:target_id>", following.target, name="rollout-target"),
]
urlpatterns = [path("projects/<project_id>/rollouts/", include(pages))]
