"""The AWS::CloudFormation types."""
