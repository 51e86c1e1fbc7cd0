from django.urls import path

from stacks.web import finding, home, listing, sign_in, single_sign_on

urlpatterns = [
    path("", home.home, name="home"),
    path("sign-in", sign_in.sign_in, name="sign-in"),
    path("auth/websso/begin/<int:number>", single_sign_on.begin_websso, name="websso-begin"),
    path("auth/websso/", single_sign_on.take_websso_answer, name="websso-answer"),
    path("auth/websso/finish", single_sign_on.finish_websso, name="websso-finish"),
    path("auth/oidc/begin", single_sign_on.begin_oidc, name="oidc-begin"),
    path("auth/oidc/", single_sign_on.take_oidc_answer, name="oidc-answer"),
    path("sign-out", sign_in.sign_out, name="sign-out"),
    path("find", finding.find, name="find"),
    path("projects/<project_id>/stacks/", listing.stacks, name="stacks"),
    path("projects/<project_id>/stacks/check", listing.check_many, name="check-many"),
]
