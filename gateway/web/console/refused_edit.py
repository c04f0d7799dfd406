"""Undoes an edit of the configuration's file that the daemon has refused, even one that is not valid TOML."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from adapters.threads import in_thread
from gateway.common.errors import GatehouseError
from gateway.runtime.config_watcher import ConfigWatcher
from gateway.web.console.frame import Frame
from gateway.web.refusal import read_form


async def undo_refused_edit(frame: Frame, watcher: ConfigWatcher, request: Request) -> Response:
    seen = (await read_form(request)).get("seen")
    edit = await in_thread(watcher.refused_edit)
    if edit is None or edit.mark != seen:
        raise GatehouseError("The file has changed since this page was shown, so nothing was undone. Reload it.")
    copy = await in_thread(edit.undo)
    what = f"Changed {edit.file.name} back after a refused edit"
    await frame.store.run(lambda tx: tx.actions.record(request.state.admin, what, kind="configuration"))
    await watcher.caught_up()
    return JSONResponse({"said": f"The file is as it was. The refused edit is kept as {copy}.", "go": "rules"})
