"""Signing in, with a limit on guesses."""

from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.utils import timezone

from stacks.models import SignInAttempt
from stacks.operations import keystone
from stacks.operations.errors import Refusal
from stacks.web.keystone import remember
from stacks.web.single_sign_on import ways_in

MINUTES = 5
MOST_FOR_A_NAME = 5  # from one address, so that a stranger cannot lock the owner out
MOST_FOR_AN_ADDRESS = 50


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "The name or the password is wrong."}

    token: keystone.Token | None = None

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        if keystone.configured():
            said = "Your Keystone domain. Empty it to sign in to a local account."
            initial = settings.ANNEAL_KEYSTONE_DOMAIN
            self.fields["domain"] = forms.CharField(max_length=64, required=False, initial=initial, help_text=said)

    def clean(self) -> dict[str, Any]:
        assert self.request
        address, username = self.request.META.get("REMOTE_ADDR", ""), self.cleaned_data.get("username", "")
        if domain := self.cleaned_data.get("domain"):
            username = f"{username} ({domain})".lower()
        SignInAttempt.objects.filter(at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
        # Stored before the password is checked, so that simultaneous guesses count against each other.
        attempt = SignInAttempt.objects.create(address=address, username=username)
        from_there = SignInAttempt.objects.filter(address=address)
        for_name = from_there.filter(username=username)
        if for_name.count() > MOST_FOR_A_NAME or from_there.count() > MOST_FOR_AN_ADDRESS:
            attempt.delete()
            raise ValidationError(f"Too many attempts. Try again in {MINUTES} minutes.", code="throttled")
        cleaned = self._through_keystone() if domain else super().clean()
        if self.user_cache:
            for_name.delete()
        return cleaned

    def _through_keystone(self) -> dict[str, Any]:
        """Signs in through Keystone only, so that a Keystone password is never tried against a local account."""
        if not self.errors:
            try:
                found = keystone.sign_in(*(self.cleaned_data[name] for name in ("username", "domain", "password")))
            except Refusal as refusal:
                raise ValidationError(str(refusal)) from None
            if found is None:
                raise self.get_invalid_login_error()
            self.user_cache, self.token = found
        return self.cleaned_data


class SignIn(LoginView):
    def get_context_data(self, **named: Any) -> dict[str, Any]:
        return super().get_context_data(ways=ways_in(self.get_redirect_url()), **named)

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        if form.token:
            remember(self.request, form.token)
        return response


sign_in = SignIn.as_view(form_class=SignInForm, template_name="account/sign_in.html", next_page="home")
sign_out = LogoutView.as_view(next_page="sign-in")
