from resources.contract import Declaration
from resources.schema import Integer, Map, Text


class NestedStack(Declaration):
    """A nested template that is named by its URL. Its output NAME is the attribute Outputs.NAME."""

    # The template language puts that template in this type's place, so there is nothing here to make or delete.
    type_name = "AWS::CloudFormation::Stack"
    any_attribute = names_template = True
    properties = {
        "TemplateURL": Text(
            doc="A file that is sent with the template, or a URL to fetch. It cannot come from a resource.",
            required=True,
            updatable=True,
            min_length=1,
        ),
        "Parameters": Map(doc="Values of its parameters.", updatable=True),
        "TimeoutInMinutes": Integer(doc="How long its create or update may take.", minimum=0, updatable=True),
    }
