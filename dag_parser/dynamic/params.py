"""A public import path for params."""

from dag_parser.dynamic.shaping.params import DagParam, Param, ParamsDict

__all__ = ["DagParam", "Param", "ParamsDict"]
