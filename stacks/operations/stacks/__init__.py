"""What can be asked of one stack."""
