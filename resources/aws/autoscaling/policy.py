from typing import Any

from resources.contract import Thing
from resources.heat.groups import scaling_policy
from resources.heat.groups.capacity import CHANGE, EXACT, PERCENT


class ScalingPolicy(scaling_policy.ScalingPolicy):
    """Resizes a scaling group whenever it is signalled. Its reference is the URL to signal."""

    type_name = "AWS::AutoScaling::ScalingPolicy"
    kinds = {"ChangeInCapacity": CHANGE, "ExactCapacity": EXACT, "PercentChangeInCapacity": PERCENT}
    roles = {
        "group": "AutoScalingGroupName",
        "kind": "AdjustmentType",
        "amount": "ScalingAdjustment",
        "cooldown": "Cooldown",
        "least_step": "MinAdjustmentStep",
    }
    properties = {
        "AutoScalingGroupName": scaling_policy.GROUP,
        "AdjustmentType": scaling_policy.kind_of_adjustment(kinds),
        "ScalingAdjustment": scaling_policy.AMOUNT,
        "Cooldown": scaling_policy.COOLDOWN,
        "MinAdjustmentStep": scaling_policy.LEAST_STEP,
    }
    attributes = {"AlarmUrl": scaling_policy.URL}

    def reference(self, thing: Thing) -> Any:
        return thing.attributes.get("AlarmUrl")
