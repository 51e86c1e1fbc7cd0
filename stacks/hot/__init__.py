"""The template language: parse, validate, evaluate. Pure."""
