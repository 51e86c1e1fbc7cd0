"""Anneal's own addresses, below a project's endpoint."""

from stacks.api.calls import Routes
from stacks.api.heat.routes import STACK
from stacks.api.own import care, finding, healing, history, leftovers, plans, repairs

ROUTES: Routes = {
    f"{STACK}/revisions": {"GET": history.list_revisions},
    f"{STACK}/revisions/{{revision}}": {"GET": history.show_revision},
    f"{STACK}/operations": {"GET": history.list_operations},
    f"{STACK}/operations/{{operation}}": {"GET": history.show_operation},
    f"{STACK}/operations/{{operation}}/events": {"GET": history.list_events},
    f"{STACK}/approval": {"GET": plans.show_rule, "PUT": plans.set_rule},
    f"{STACK}/diagnosis": {"GET": repairs.diagnosis},
    f"{STACK}/drift": {"GET": repairs.drift},
    f"{STACK}/repairs": {"POST": repairs.make},
    f"{STACK}/repairs/preview": {"POST": repairs.preview},
    f"{STACK}/protection": {"GET": care.show_protection, "PUT": care.set_protection},
    f"{STACK}/watch": {"GET": care.show_watch, "PUT": care.change_watch},
    f"{STACK}/deliveries": {"GET": care.list_deliveries},
    f"{STACK}/deliveries/test": {"POST": care.send_test},
    "apply": {"POST": plans.apply_source},
    "approval": {"GET": plans.show_rule, "PUT": plans.set_rule},
    "plans": {"GET": plans.index, "POST": plans.store},
    "plans/{plan}": {"GET": plans.show},
    "plans/{plan}/approve": {"POST": plans.approve},
    "plans/{plan}/reject": {"POST": plans.reject},
    "plans/{plan}/apply": {"POST": plans.apply},
    f"{STACK}/healing": {"GET": healing.show, "PUT": healing.change, "DELETE": healing.inherit},
    "healing": {"GET": healing.show_for_project, "PUT": healing.change_for_project},
    "watch": {"GET": care.show_defaults, "PUT": care.change_defaults},
    "repairs": {"GET": repairs.catalogue},
    "find": {"GET": finding.find},
    "leftovers": {"GET": leftovers.index},
    "leftovers/{leftover}/preview": {"GET": leftovers.preview},
    "leftovers/{leftover}/delete": {"POST": leftovers.delete},
    "leftovers/{leftover}/forget": {"POST": leftovers.forget},
}
