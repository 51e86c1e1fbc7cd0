"""Amazon S3, on Swift."""
