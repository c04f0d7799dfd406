"""The collections of documents: how far each is indexed, and a search box."""

from starlette.requests import Request
from starlette.responses import Response

from gateway.web.console.forms import parameter
from gateway.web.console.frame import Frame
from gateway.web.console.parts import Parts
from gateway.weights.cache import WeightsError

HITS_SHOWN = 8


async def knowledge(frame: Frame, parts: Parts, request: Request) -> Response:
    """Only an admin may search, since the search reaches restricted collections too."""
    typed = parameter(request, "words") if request.state.role == "admin" else ""
    hits = []
    failure = ""
    if typed:
        try:
            hits = await parts.library.search_masked(typed, HITS_SHOWN)
        except WeightsError as error:
            failure = str(error)
    statuses = await parts.library.statuses()
    collections = frame.live.config.knowledge
    return await frame.page(
        request, "knowledge.html", statuses=statuses, collections=collections, typed=typed, hits=hits, failure=failure
    )
