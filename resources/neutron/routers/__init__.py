"""Routers, with their gateways, interfaces and routes."""
