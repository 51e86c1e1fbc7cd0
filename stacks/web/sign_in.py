"""Signing in, with a limit on guesses."""

from datetime import timedelta
from typing import Any

from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import ValidationError
from django.utils import timezone

from stacks.models import SignInAttempt

MINUTES = 5
MOST_FOR_A_NAME = 5  # from one address, so that a stranger cannot lock the owner out
MOST_FOR_AN_ADDRESS = 50


class SignInForm(AuthenticationForm):
    error_messages = {**AuthenticationForm.error_messages, "invalid_login": "The name or the password is wrong."}

    def clean(self) -> dict[str, Any]:
        assert self.request
        address, username = self.request.META.get("REMOTE_ADDR", ""), self.cleaned_data.get("username", "")
        SignInAttempt.objects.filter(at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
        # Noted first, so that guesses made at the same moment count against each other.
        attempt = SignInAttempt.objects.create(address=address, username=username)
        from_there = SignInAttempt.objects.filter(address=address)
        for_name = from_there.filter(username=username)
        if for_name.count() > MOST_FOR_A_NAME or from_there.count() > MOST_FOR_AN_ADDRESS:
            attempt.delete()
            raise ValidationError(f"Too many attempts. Try again in {MINUTES} minutes.", code="throttled")
        cleaned = super().clean()
        if self.user_cache:
            for_name.delete()
        return cleaned


sign_in = LoginView.as_view(form_class=SignInForm, template_name="account/sign_in.html", next_page="home")
sign_out = LogoutView.as_view(next_page="sign-in")
