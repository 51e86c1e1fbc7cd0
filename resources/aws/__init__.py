"""The AWS types that CloudFormation templates use."""
