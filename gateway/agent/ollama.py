"""Asks an Ollama server how large a context window it has given a model.

Ollama picks the window itself, often 4,096 tokens whatever the model could take, and silently cuts a longer prompt. Its
OpenAI-compatible API can neither set nor report the window, so this asks its native API.
"""

import math
from contextlib import suppress
from typing import TYPE_CHECKING, cast

import anyio
import httpx2
from pydantic_ai.models import Model

if TYPE_CHECKING:
    from pydantic_ai.models.ollama import OllamaModel

REFRESH_SECONDS = 60
LOAD_SECONDS = 120


class OllamaWindow:
    """Remembers one model's window for a minute, since a restart of the server can change it."""

    DEFAULT_TOKENS = 4096
    """Ollama's smallest default, which is assumed while the server does not say."""

    def __init__(self, model: "OllamaModel") -> None:
        """Loads certificates, so call it from a worker thread."""
        self._name = model.model_name
        self._url = model.base_url.rstrip("/").removesuffix("/v1")
        self._headers = {"Authorization": f"Bearer {model.client.api_key}"}
        self._certificates = httpx2.create_ssl_context()
        self._tokens: int | None = None
        self._fresh_until = -math.inf

    async def tokens(self) -> int | None:
        """None if the server has never said."""
        if anyio.current_time() > self._fresh_until:
            # The request that follows reports a server that is down, and does so more exactly.
            with suppress(httpx2.HTTPError, ValueError):
                self._tokens = await self._ask() or self._tokens
                self._fresh_until = anyio.current_time() + REFRESH_SECONDS
        return self._tokens

    async def _ask(self) -> int | None:
        async with httpx2.AsyncClient(base_url=self._url, headers=self._headers, verify=self._certificates) as http:
            if tokens := await self._of_loaded_model(http):
                return tokens
            # Only a loaded model has a window. A request without a prompt loads it and does nothing else.
            await http.post("/api/generate", json={"model": self._name, "stream": False}, timeout=LOAD_SECONDS)
            return await self._of_loaded_model(http)

    async def _of_loaded_model(self, http: httpx2.AsyncClient) -> int | None:
        response = await http.get("/api/ps")
        if response.status_code == 404:  # a proxy that passes on only /v1
            return None
        names = {self._name.casefold(), f"{self._name}:latest".casefold()}
        for loaded in response.raise_for_status().json().get("models") or ():
            if str(loaded.get("name")).casefold() in names:
                return int(loaded.get("context_length") or 0) or None
        return None


def window_of(model: Model) -> OllamaWindow | None:
    """None for other providers, and for Ollama's hosted models, which get their full window."""
    if model.system != "ollama" or model.model_name.endswith(("-cloud", ":cloud")):
        return None
    return None if httpx2.URL(model.base_url or "").host == "ollama.com" else OllamaWindow(cast("OllamaModel", model))
