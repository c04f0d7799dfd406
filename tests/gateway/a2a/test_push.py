import anyio
import httpx2
import pytest
from aiohttp import web

from gateway.a2a import push
from gateway.a2a.settings import A2aSettings
from tests.gateway.a2a.calling import A2A, Caller, message, state, work
from tests.platforms.loopback import LoopbackServer, until


class Webhook(LoopbackServer):
    def __init__(self):
        self.posts = []
        self.status = 200

    def routes(self):
        async def take(request):
            self.posts.append((request.path_qs, request.headers, await request.json()))
            return web.Response(status=self.status, headers={"Location": "/elsewhere"})

        return [web.post("/{any}", take)]

    @property
    def config(self):
        return f'{A2A}push_urls = ["{self.url}/hook"]\n'


@pytest.fixture
async def hook():
    async with Webhook() as hook:
        yield hook


async def test_each_change_is_posted_and_the_target_is_never_on_disk_in_the_clear(world, model, hook):
    caller = Caller(world)
    secret = {"scheme": "Bearer", "credentials": "their-credentials"}
    target = {"id": "their-id", "url": f"{hook.url}/hook?q=their-query", "token": "their-token"}
    model.will_answer("Which day?")
    async with world.running(hook.config):
        wish = {"taskPushNotificationConfig": target | {"authentication": secret}}
        task = await caller.send("book", wish, messageId="their-message", contextId="their-context")
        await until(lambda: hook.posts and state(hook.posts[-1][2]["task"]) == "input_required")
        await caller.send("Friday", taskId=task["id"])
        await until(lambda: state(hook.posts[-1][2]["task"]) == "completed")
        assert b"their-" not in world.on_disk()
        stored = await caller.call("GetTaskPushNotificationConfig", taskId=task["id"], id="their-id")
        assert stored.items() >= target.items()
        await caller.call("DeleteTaskPushNotificationConfig", taskId=task["id"], id="their-id")
        assert await caller.call("ListTaskPushNotificationConfigs", taskId=task["id"]) == {}

    path, headers, body = hook.posts[-1]
    assert (path, work(body["task"])) == ("/hook?q=their-query", ["Heard: Friday"])
    assert (headers["Authorization"], headers["X-A2A-Notification-Token"]) == (
        "Bearer their-credentials",
        "their-token",
    )
    assert not model.saw("their-")


async def test_a_notification_outlives_a_restart_and_keeps_its_callers_version(world, hook):
    hook.status = 503
    old = Caller(world, version="0.3")
    async with world.running(hook.config):
        task = await Caller(world).send("hello")
        target = {"url": f"{hook.url}/hook"}
        await old.call("tasks/pushNotificationConfig/set", taskId=task["id"], pushNotificationConfig=target)
        await until(lambda: hook.posts)
    hook.status = 200
    hook.posts = []
    async with world.running(hook.config):
        [(_, _, body)] = await until(lambda: hook.posts)
    assert (body["kind"], body["contextId"], body["status"]["state"]) == ("task", task["contextId"], "completed")


async def test_of_several_pushers_on_one_database_only_one_posts(world, hook, monkeypatch):
    async def idle(_):
        pass

    monkeypatch.setattr(push.Pusher, "run", idle)
    async with world.running(hook.config), httpx2.AsyncClient() as client:
        await Caller(world).send("hello", {"taskPushNotificationConfig": {"url": f"{hook.url}/hook"}})
        async with anyio.create_task_group() as tasks:
            for _ in range(3):
                pusher = push.Pusher(world.store, A2aSettings(push_urls=[f"{hook.url}/hook"]))
                pusher._client = client
                tasks.start_soon(pusher._notify, 1)
    assert [state(body["task"]) for _, _, body in hook.posts] == ["completed"]


async def test_a_redirect_is_not_followed_and_tries_end(world, hook, monkeypatch):
    monkeypatch.setattr(push, "RETRY_SECONDS", (0,))
    hook.status = 307
    caller = Caller(world)
    async with world.running(hook.config):
        task = await caller.send("hello")
        await caller.call("CreateTaskPushNotificationConfig", taskId=task["id"], url=f"{hook.url}/hook")
        await world.logged("given up after 2 tries")
    assert [path for path, _, _ in hook.posts] == ["/hook", "/hook"]


async def test_a_target_that_cannot_be_used_is_refused_before_the_message_is_taken(world, hook):
    async with world.running(hook.config):
        for target in ({"url": f"{hook.url}/other"}, {"url": f"{hook.url}/hook", "token": "two\nlines"}):
            wish = {"taskPushNotificationConfig": target}
            assert await Caller(world).error("SendMessage", message=message("hi"), configuration=wish) == -32602
        assert world.records() == []


@pytest.mark.parametrize(
    ("url", "posted_to"),
    [
        ("HTTPS://Hooks.test:443/a2a?id=7#x", "https://hooks.test/a2a?id=7"),
        ("https://hooks.test/a2a/../admin", None),
        ("https://hooks.test/a2a-other", None),
        ("https://hooks.test/a2a/below", None),
        ("https://hooks.test.other.test/a2a", None),
        ("https://hooks.test@other.test/a2a", None),
        ("https://hooks.test:8443/a2a", None),
        ("http://hooks.test/a2a", None),
        ("hooks.test/a2a", None),
    ],
)
def test_a_url_is_listed_by_origin_and_path(url, posted_to):
    assert push.listed(url, A2aSettings(push_urls=["https://hooks.test/a2a"])) == posted_to
