from django.urls import path

from stacks.web.stack import graph

urlpatterns = [path("stacks/<stack_id>/graph", graph.graph, name="graph")]
