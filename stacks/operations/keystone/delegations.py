"""The credentials that workers act with. Whoever asks for a change supplies one, with exactly their token's roles."""

import hashlib
import json
import secrets
from urllib.parse import quote

from django.conf import settings

from resources.values import Values
from stacks.engine.runtime.clouds import Caller
from stacks.models import Delegation, Role
from stacks.operations.access import Actor
from stacks.operations.audit import audit
from stacks.operations.keystone.client import Token, send

TRUSTS = "/OS-TRUST/trusts"
# A token from one of these must not be traded for something that would outlive the grant behind it.
DELEGATED_METHODS = frozenset({"application_credential", "ec2credential", "oauth1"})


def caller_of(actor: Actor, token: Token, *, changing: bool) -> Caller:
    """Returns the credentials for a request's cloud calls. With `changing`, it also stores a delegation for workers.

    That calls Keystone, so no transaction may be open.
    """
    own = {"granted_token": token.text, "granted": token.facts}
    if not (changing and actor.may(Role.OPERATOR)):
        return Caller(actor.project.id, actor.name, own)
    delegation = (_may_delegate(token) and _lasting(actor, token)) or _keep(actor, token, own, lasting=False)
    return Caller(actor.project.id, actor.name, own, delegation.id)


def _may_delegate(token: Token) -> bool:
    return "OS-TRUST:trust" not in token.facts and DELEGATED_METHODS.isdisjoint(token.facts["methods"])


def _lasting(actor: Actor, token: Token) -> Delegation | None:
    """Returns a stored trust or application credential, made if need be, or None if Keystone allows neither."""
    known = actor.project.delegations.filter(rights=_rights(token), lasting=True).first()
    if known and _lives(known.auth, token):
        return known
    if not (auth := _trust(token) or _application_credential(token)):
        return None
    kind = "trust_id" if "trust_id" in auth else "application_credential_id"
    supplied = {kind: auth[kind], "roles": sorted(role["name"] for role in token.roles)}
    audit(actor.name, actor.project, "supply credential", actor.name, after=supplied)
    return _keep(actor, token, auth, lasting=True)


def _keep(actor: Actor, token: Token, auth: Values, *, lasting: bool) -> Delegation:
    """Stores a delegation. It overwrites an older one with the same rights, which mends every stack that used it."""
    fields = {"owner": actor.name, "auth": auth}
    return actor.project.delegations.update_or_create(rights=_rights(token), lasting=lasting, defaults=fields)[0]


def _rights(token: Token) -> str:
    rights = [token.facts["user"]["id"], sorted(role["id"] for role in token.roles)]
    return hashlib.sha256(json.dumps(rights).encode()).hexdigest()


def _lives(auth: Values, token: Token) -> bool:
    """True if the stored credential still exists. That is enough, as the token shows that its user has the roles."""
    if "trust_id" in auth:
        if auth["user_id"] != settings.ANNEAL_KEYSTONE_TRUSTEE:
            return False
        return send("GET", f"{TRUSTS}/{auth['trust_id']}", token.text) is not None
    return send("GET", f"{_credentials(token)}/{auth['application_credential_id']}", token.text) is not None


def _trust(token: Token) -> Values | None:
    if not (trustee := settings.ANNEAL_KEYSTONE_TRUSTEE):
        return None
    trust = {
        "trustor_user_id": token.facts["user"]["id"],
        "trustee_user_id": trustee,
        "project_id": token.facts["project"]["id"],
        "roles": [{"id": role["id"]} for role in token.roles],
        "impersonation": True,  # key pairs belong to a user
    }
    made = send("POST", TRUSTS, token.text, {"trust": trust})
    return None if made is None else {"user_id": trustee, "trust_id": made.json()["trust"]["id"]}


def _application_credential(token: Token) -> Values | None:
    credential = {
        "name": f"anneal-{secrets.token_hex(6)}",
        "description": "Anneal carries out your stack operations with this.",
        "roles": [{"id": role["id"]} for role in token.roles],
    }
    if (made := send("POST", _credentials(token), token.text, {"application_credential": credential})) is None:
        return None
    return {f"application_credential_{part}": made.json()["application_credential"][part] for part in ("id", "secret")}


def _credentials(token: Token) -> str:
    return f"/users/{quote(token.facts['user']['id'], safe='')}/application_credentials"
