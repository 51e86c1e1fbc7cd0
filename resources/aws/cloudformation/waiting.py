from resources.heat.waiting import condition, handles


class WaitConditionHandle(handles.UrlHandle):
    """Receives the signals that a WaitCondition waits for. Its reference is the URL to give to cfn-signal."""

    type_name = "AWS::CloudFormation::WaitConditionHandle"


class WaitCondition(condition.WaitCondition):
    """Waits until its handle has received enough signals of success. One signal of failure fails it."""

    type_name = "AWS::CloudFormation::WaitCondition"
    properties = {"Handle": condition.HANDLE, "Timeout": condition.TIMEOUT, "Count": condition.COUNT}
    attributes = {"Data": condition.DATA}

    def spelled(self, name: str) -> str:
        return name.capitalize()
