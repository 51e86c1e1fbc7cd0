from resources.contract import Context, Done, ResourceType
from resources.values import Values


class Nothing(ResourceType):
    """Does nothing. It takes any property and every attribute is null, so a registry can switch a type off with it."""

    type_name = "OS::Heat::None"
    pure = True
    any_property = True
    any_attribute = True

    def create(self, ctx: Context, values: Values) -> Done:
        return Done(ctx.token)
