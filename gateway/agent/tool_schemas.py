"""Has a model fit its tools' JSON Schemas to the provider once, and not again for every request."""

from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from cachetools import LRUCache
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

REMEMBERED_LISTS = 32
"""Lists of tools differ by agent, by the sender's roles and by the files that a conversation keeps."""


class _RemembersSchemas(Model):
    """Pydantic AI copies and walks each schema, which for a dozen tools is a tenth of a short message's CPU."""

    @cached_property
    def _fitted(self) -> LRUCache[tuple[str, ...], tuple[list[ToolDefinition], list[ToolDefinition]]]:
        """By the tools' names: the tools as they were given, and as they are sent."""
        return LRUCache(REMEMBERED_LISTS)

    def customize_request_parameters(self, model_request_parameters: ModelRequestParameters) -> ModelRequestParameters:
        tools = model_request_parameters.function_tools
        names = tuple(tool.name for tool in tools)
        given, fitted = self._fitted.get(names, ([], []))
        if given != tools:
            fitted = super().customize_request_parameters(model_request_parameters).function_tools
            self._fitted[names] = (tools, fitted)
        without_tools = super().customize_request_parameters(replace(model_request_parameters, function_tools=[]))
        return replace(without_tools, function_tools=list(fitted))


def remembering_schemas(model: Model) -> Model:
    """The same model, of a subclass that overrides the hook which Pydantic AI has for fitting schemas."""
    if model.provider is None:  # the local model, which has no tools
        return model
    subclassed: Model = _subclass_of(type(model))(model.model_name, provider=model.provider, settings=model.settings)
    return subclassed


@cache
def _subclass_of(kind: type) -> Any:
    return type(kind.__name__, (_RemembersSchemas, kind), {})
