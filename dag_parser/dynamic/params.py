"""A public import path for params."""

from dag_parser.sdk.params import DagParam, Param, ParamsDict

__all__ = ["DagParam", "Param", "ParamsDict"]
