"""Changing one's own password."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from stacks.operations.accounts import users
from stacks.operations.errors import BadRequest
from stacks.web.guards import BOTH, signed_in
from stacks.web.pages import page, user_of


def _field(label: str, autocomplete: str, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, help_text=help_text, strip=False, max_length=1000, widget=widget)


class PasswordForm(forms.Form):
    current = _field("Current password", "current-password")
    new = _field("New password", "new-password", f"At least {users.SHORTEST_PASSWORD} characters.")
    again = _field("New password again", "new-password")

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.cleaned_data.get("new"):
            raise forms.ValidationError("The two differ.")
        return ""


@signed_in(BOTH)
def password(request: HttpRequest) -> HttpResponse:
    form = PasswordForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            users.change_password(user_of(request), form.cleaned_data["current"], form.cleaned_data["new"])
            update_session_auth_hash(request, user_of(request))
            messages.success(request, "Your password is changed, and your other sessions have ended.")
            return redirect("home")
        except BadRequest as refusal:
            form.add_error(None, str(refusal))
    return page(request, None, "people/password.html", form=form)
