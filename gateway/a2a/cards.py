"""The card of each agent that takes A2A tasks, made from its configuration."""

from importlib.metadata import version
from typing import Any

from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types import AgentCard
from google.protobuf.json_format import MessageToDict, ParseDict

from gateway.a2a.settings import A2aSettings
from gateway.config.model import Config
from gateway.outbound.files import XLSX

VERSION = version("gatehouse-gateway")


def exposed(config: Config) -> list[str]:
    """The agents that take A2A tasks. The first is the default."""
    return [name for name in config.a2a.agents or [next(iter(config.roster))] if name in config.roster]


def card(config: Config, name: str, base_url: str, *, over_tls: bool, for_0_3: bool) -> dict[str, Any]:
    """It says nothing of the agent's instructions, model or tools. `for_0_3` adds fields that 1.0's schema forbids."""
    agent = config.roster[name]
    settings = config.a2a
    description = agent.description or "A team's assistant."
    interfaces = [
        {"url": f"{base_url}/a2a/{name}", "protocolBinding": binding, "protocolVersion": each}
        for each in ("1.0", "0.3")
        for binding in ("JSONRPC", "HTTP+JSON")
    ]
    if settings.grpc and over_tls == bool(settings.tls):
        grpc = {"url": settings.grpc.public_address or settings.grpc.listen, "protocolBinding": "GRPC"}
        interfaces.append(grpc | {"protocolVersion": "1.0", "tenant": name})
        if name == exposed(config)[0]:  # 0.3 has no way to name another
            interfaces.append(grpc | {"protocolVersion": "0.3"})
    interfaces = [each for each in interfaces if settings.protocol_0_3 or each["protocolVersion"] != "0.3"]
    schemes = {"mtls": {"mtlsSecurityScheme": {}}} if over_tls else _bearer_schemes(settings)
    fields = {
        "name": name,
        "description": description,
        "version": VERSION,
        "supportedInterfaces": interfaces,
        "capabilities": {"streaming": True, "pushNotifications": bool(settings.push_urls)},
        "securitySchemes": schemes,
        "securityRequirements": [{"schemes": {each: {}}} for each in schemes],
        "defaultInputModes": list(settings.input_modes),
        "defaultOutputModes": ["text/plain", "text/*", "application/json", "image/png", XLSX],
        "skills": [{"id": name, "name": name, "description": description, "tags": [agent.role or "assistant"]}],
    }
    return (agent_card_to_dict if for_0_3 and settings.protocol_0_3 else MessageToDict)(ParseDict(fields, AgentCard()))


def _bearer_schemes(settings: A2aSettings) -> dict[str, Any]:
    schemes: dict[str, Any] = {"key": {"httpAuthSecurityScheme": {"scheme": "Bearer"}}} if settings.api_keys else {}
    if settings.oauth:
        flows = {"clientCredentials": {"tokenUrl": str(settings.oauth.token_url)}}
        schemes["oauth"] = {"oauth2SecurityScheme": {"flows": flows}}
    return schemes
