"""Imports aiogram without building the hundreds of models that are never used.

aiogram builds a validator for every type of the Bot API as it is imported, which is most of its start-up time and
memory. Pydantic can build each one on first use instead, if it is told where the names in the annotations are.
"""

import sys
from typing import Any

from pydantic import BaseModel

_REBUILD = vars(BaseModel)["model_rebuild"]


class _NotForAiogram:
    """Stands in for `BaseModel.model_rebuild`. Other libraries' models, in other threads, get the real one."""

    def __get__(self, instance: object, model: type[BaseModel]) -> Any:
        if model.__module__.startswith("aiogram.types."):
            return lambda **_: None
        return _REBUILD.__get__(instance, model)


def import_aiogram() -> None:
    if "aiogram" in sys.modules:
        return
    BaseModel.model_rebuild = _NotForAiogram()  # type: ignore[method-assign,assignment]
    try:
        from aiogram import methods, types
        from aiogram.client.default import Default
    finally:
        BaseModel.model_rebuild = _REBUILD  # type: ignore[method-assign]
    names = vars(types) | {"Default": Default}
    for model in (vars(types) | vars(methods)).values():
        if isinstance(model, type) and issubclass(model, BaseModel) and not model.__pydantic_complete__:
            model.__pydantic_parent_namespace__ = names
