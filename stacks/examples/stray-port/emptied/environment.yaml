resource_registry:
  Site::Network: nothing.yaml
  Site::Endpoint: nothing.yaml
