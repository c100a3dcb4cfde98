"""Variables and connections."""

from dag_parser.dynamic.stored.connection import BaseHook, Connection
from dag_parser.dynamic.stored.lookup import NotFound
from dag_parser.dynamic.stored.secret import Secret
from dag_parser.dynamic.stored.variable import Variable
from dag_parser.spec.masking import mask_secret

__all__ = ["BaseHook", "Connection", "NotFound", "Secret", "Variable", "mask_secret"]
