"""Signing in with OpenID Connect: the exchange with the provider, and the accounts and roles that follow from it."""
