from django.urls import path

from stacks.web import finding, home, listing, sign_in

urlpatterns = [
    path("", home.home, name="home"),
    path("sign-in", sign_in.sign_in, name="sign-in"),
    path("sign-out", sign_in.sign_out, name="sign-out"),
    path("find", finding.find, name="find"),
    path("projects/<project_id>/stacks/", listing.stacks, name="stacks"),
    path("projects/<project_id>/stacks/check", listing.check_many, name="check-many"),
]
