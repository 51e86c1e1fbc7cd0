"""The pages that show one stack. None of them calls the cloud."""
