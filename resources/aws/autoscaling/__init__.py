"""The AWS::AutoScaling types."""
