"""AWS::EC2 types."""
