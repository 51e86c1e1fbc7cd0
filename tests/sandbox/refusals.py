def refusal(cloud, method, path, body=None, **options):
    """Sends a call that must fail, and returns its status and the service's name for the error."""
    answer = cloud.request(method, path, body, **options)
    assert answer.status >= 400, answer
    ((name, error),) = answer.body.items()
    return answer.status, error.get("type", name)
