IMAGE = """
resources:
  disk:
    type: OS::Glance::WebImage
    properties: {location: "https://images.invalid/a", disk_format: raw, container_format: bare, protected: %s}
"""


def test_a_protected_image_stops_the_delete_until_the_template_lifts_that(stack, cloud):
    stack.create(IMAGE % "true")
    image = stack["disk"].physical_id

    assert (stack.delete(), "is protected" in stack.reason) == ("DELETE_FAILED", True)
    assert stack.update(IMAGE % "false") == "UPDATE_COMPLETE", stack.reason
    assert cloud.everything() == {"image": [image]}

    assert (stack.delete(), cloud.everything()) == ("DELETE_COMPLETE", {})


def test_a_download_that_fails_says_why_and_is_tried_again_even_for_a_protected_image(stack, cloud):
    cloud.fault("POST", "/images/*/import", "error", count=1, message="HTTP Error 404")

    assert (stack.create(IMAGE % "true"), "HTTP Error 404" in stack.reason) == ("CREATE_FAILED", True)

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason
    [image] = cloud.everything()["image"]
    assert [cloud.get("image", image)[name] for name in ("status", "protected")] == ["active", True]
