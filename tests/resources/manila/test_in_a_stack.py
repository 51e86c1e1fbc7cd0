SHARE = "resources: {files: {type: OS::Manila::Share, properties: {share_protocol: NFS, size: 1, access_rules: [%s]}}}"
OFFICE = "{access_type: ip, access_to: 10.1.0.0/24}"


def rules(stack, cloud):
    rows = cloud.call("GET", f"/share/v2/share-access-rules?share_id={stack['files'].physical_id}")["access_list"]
    return [(row["access_to"], row["state"]) for row in rows]


def test_a_rule_that_the_driver_refuses_fails_the_update_and_costs_nobody_their_access(stack, cloud):
    stack.create(SHARE % OFFICE)
    share = stack["files"].physical_id

    assert stack.update(SHARE % "{access_type: user, access_to: ann}") == "UPDATE_FAILED"
    assert "refused the access rule for ann" in stack.reason
    assert ("10.1.0.0/24", "active") in rules(stack, cloud)

    assert stack.roll_back() == "ROLLBACK_COMPLETE"
    assert (stack["files"].physical_id, rules(stack, cloud)) == (share, [("10.1.0.0/24", "active")])


def test_a_share_that_fails_says_why_and_is_made_again(stack, cloud):
    cloud.fault("POST", "/shares", "error", count=1, message="No backend has room.")

    assert (stack.create(SHARE % ""), "No backend has room." in stack.reason) == ("CREATE_FAILED", True)

    assert stack.retry() == "UPDATE_COMPLETE", stack.reason
    assert cloud.everything() == {"share": [stack["files"].physical_id]}
