from django.urls import include, path

from stacks.web.people import installation, password, project, secrets

own = [
    path("", project.project, name="project"),
    path("member", project.set_member, name="set-member"),
    path("name", project.rename, name="rename-project"),
    path("delete", project.delete, name="delete-project"),
    path("secrets", secrets.secrets, name="api-secrets"),
    path("secrets/revoke", secrets.revoke, name="revoke-secret"),
]
urlpatterns = [
    path("projects/<project_id>/settings/", include(own)),
    path("installation/", installation.users, name="users"),
    path("installation/user", installation.change_user, name="change-user"),
    path("installation/projects", installation.projects, name="projects"),
    path("password", password.password, name="password"),
]
