from resources.heat.waiting import condition, handles
from resources.values import Values


class WaitConditionHandle(handles.UrlHandle):
    """Receives the signals that a WaitCondition waits for. Its reference is the URL to give to cfn-signal."""

    type_name = "AWS::CloudFormation::WaitConditionHandle"


class WaitCondition(condition.WaitCondition):
    """Waits until its handle has received enough signals of success. One signal of failure fails it."""

    type_name = "AWS::CloudFormation::WaitCondition"
    properties = {"Handle": condition.HANDLE, "Timeout": condition.TIMEOUT, "Count": condition.COUNT}
    attributes = {"Data": condition.DATA}
    data_attribute = "Data"

    def terms(self, values: Values) -> tuple[str, float, int]:
        return values["Handle"], values["Timeout"], values["Count"]
