"""How the fakes take the files that a bot uploads. Each is recorded as a `Post`, with `raw["file"]`."""

import json

from aiohttp import web

from tests.platforms.loopback import until
from tests.platforms.platform import Upload


def files_in(platform, said):
    return [post.raw["file"] for post in platform.posts_in(said) if "file" in post.raw]


async def first_file(platform, said, seconds=120):
    return (await until(lambda: files_in(platform, said), seconds))[0]


def from_form(field):
    with field.file as file:
        return Upload(field.filename, file.read(), field.content_type)


async def discord_body(request):
    """A message with a file comes as a form, with its JSON in one field."""
    if request.content_type != "multipart/form-data":
        return await request.json() if request.body_exists else {}
    form = await request.post()
    body = json.loads(form["payload_json"])
    [described] = body["attachments"]
    assert isinstance(described["id"], str), "the API's schema has ids as strings"
    return {"components": [], **body, "file": from_form(form[f"files[{described['id']}]"])}


class SlackUploads:
    """The three steps of an upload. Nobody sees the file before the last."""

    METHODS = ("files.getUploadURLExternal", "files.completeUploadExternal")

    def __init__(self, slack, author):
        self._slack = slack
        self._author = author
        self._tickets = {}
        self._stored = {}

    async def receive(self, request):
        name, length = self._tickets[file_id := request.match_info["file"]]
        if len(content := await request.content.read()) != length:
            return web.Response(status=400)
        self._stored[file_id] = Upload(name, content)
        return web.Response(text=f"OK - {length}")

    async def answer(self, method, arguments, publish):
        if "files:write" not in self._slack.scopes:
            return "missing_scope"
        if method == "files.getUploadURLExternal":
            file_id = f"FUP{len(self._tickets)}"
            self._tickets[file_id] = arguments["filename"], int(arguments["length"])
            return {"upload_url": f"{self._slack.url}/upload/{file_id}", "file_id": file_id}
        [described] = json.loads(arguments["files"])
        if (file := self._stored.pop(described["id"], None)) is None:
            return "file_not_found"
        chat = arguments["channel_id"]
        root = arguments.get("thread_ts", "")
        ts = await publish(chat, root, {**self._author, "text": "", "files": [described]})
        self._slack.show(chat, root, ts, "", {"file": file})
        return {"files": [described]}
