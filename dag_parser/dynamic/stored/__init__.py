"""Variables and connections."""

from dag_parser.sdk.stored_values.connections import BaseHook, Connection
from dag_parser.sdk.stored_values.lookup import NotFound
from dag_parser.sdk.stored_values.secrets import Secret
from dag_parser.sdk.stored_values.variables import Variable
from dag_parser.spec.masking import mask_secret

__all__ = ["BaseHook", "Connection", "NotFound", "Secret", "Variable", "mask_secret"]
