from django.urls import path

from stacks.web import cloud

urlpatterns = [path("projects/<project_id>/cloud/", cloud.cloud, name="cloud")]
