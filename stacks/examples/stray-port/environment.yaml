resource_registry:
  Site::Network: network.yaml
  Site::Endpoint: endpoint.yaml
