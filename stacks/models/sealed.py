"""The name under which the first migration imports `EncryptedField`."""

from stacks.models.encrypted import EncryptedField

SealedField = EncryptedField
