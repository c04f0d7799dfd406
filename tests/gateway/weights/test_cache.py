import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from aiohttp import web
from huggingface_hub import constants
from tokenizers import Tokenizer

from adapters.threads import in_thread
from gateway.config.load import load_config
from gateway.weights.cache import WeightsError, model_folder
from gateway.weights.chat import chat_folder
from gateway.weights.needed import needed_models
from gateway.weights.whisper import whisper_folder
from tests.platforms.loopback import LoopbackServer

COMMIT = "0" * 40
DIES_CONVERTING = """
import os, sys
from gateway.weights.cache import model_folder

def convert(source, target):
    (target / "half").write_text("")
    os._exit(9)

model_folder(sys.argv[1], convert, kind="test")
"""


class Hub(LoopbackServer):
    def __init__(self):
        self.models = {
            "team/raw": {"config.json": b"{}", "model.safetensors": b"weights", "pytorch_model.bin": b"a pickle"},
            "team/ready": {"config.json": b"{}", "model.bin": b"as published"},
        }
        self.requests = []

    def routes(self):
        return [
            web.get("/api/models/{name:.+}", self.describe),
            web.get("/{name:.+}/resolve/{commit}/{file}", self.file),
        ]

    async def describe(self, request):
        self.requests.append(request)
        if (name := request.match_info["name"]) not in self.models:
            return web.Response(status=401)
        files = [{"rfilename": file} for file in self.models[name]]
        return web.json_response({"id": name, "sha": COMMIT, "siblings": files})

    async def file(self, request):
        self.requests.append(request)
        body = self.models[request.match_info["name"]][request.match_info["file"]]
        return web.Response(body=body, headers={"ETag": f'"{sha256(body).hexdigest()}"', "X-Repo-Commit": COMMIT})


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GATEHOUSE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
async def hub(monkeypatch):
    async with Hub() as hub:
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        yield hub


@pytest.fixture
def source(tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors").write_text("weights")
    return folder


def shout(source, target):
    (target / "model.bin").write_text((source / "model.safetensors").read_text().upper())


def get(name, convert=shout):
    return model_folder(str(name), convert, kind="test")


async def test_a_model_is_fetched_once_and_only_its_conversion_is_kept(hub, cache):
    folder = await in_thread(get, "team/raw")

    assert (folder / "model.bin").read_text() == "WEIGHTS"
    assert not list(cache.rglob("*.safetensors"))
    assert not any("pytorch" in request.path or "agent/" in request.headers["User-Agent"] for request in hub.requests)
    hub.requests.clear()
    assert await in_thread(get, "team/raw") == folder
    assert hub.requests == []


async def test_what_is_already_converted_is_used_as_it_is(hub):
    folder = await in_thread(get, "team/ready")

    assert (folder / "model.bin").read_text() == "as published"
    assert get(folder) == folder


async def test_an_unknown_name_is_one_line(hub):
    with pytest.raises(WeightsError, match=r'^The test model "team/typo" was not found on Hugging Face. Check .*$'):
        await in_thread(get, "team/typo")


async def test_being_offline_is_one_line(monkeypatch):
    async with Hub() as stopped:
        monkeypatch.setattr(constants, "ENDPOINT", stopped.url)

    with pytest.raises(WeightsError, match=r"^.* could not be downloaded .* Check the connection.*$"):
        await in_thread(get, "team/raw")


def test_a_missing_folder_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(WeightsError, match="is not a folder"):
        get(tmp_path / "gone")


def test_a_full_disk_is_named_and_leaves_nothing_behind(source, cache):
    def fill(source, target):
        shout(source, target)
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(WeightsError, match=r"the disk is full.*GATEHOUSE_CACHE"):
        get(source, fill)
    assert not list(cache.rglob("model.bin"))


def test_a_process_that_dies_converting_spoils_nothing(source):
    assert subprocess.run([sys.executable, "-c", DIES_CONVERTING, source]).returncode == 9

    assert [file.name for file in get(source).iterdir()] == ["model.bin"]


def test_callers_at_the_same_time_share_one_conversion(source):
    conversions = []

    def count(source, target):
        conversions.append(target)
        shout(source, target)

    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda _: get(source, count), range(8)))

    assert len(folders) == len(conversions) == 1


def test_a_folder_is_converted_again_when_it_changes(source):
    get(source)
    (source / "model.safetensors").write_text("retrained")
    os.utime(source / "model.safetensors", (1, 1))

    assert (get(source) / "model.bin").read_text() == "RETRAINED"


def test_a_damaged_tokenizer_is_one_clear_line(source):
    (source / "tokenizer.json").write_text("{")
    with pytest.raises(WeightsError, match="model of a supported type"):
        get(source, lambda source, _: Tokenizer.from_file(str(source / "tokenizer.json")))


@pytest.mark.parametrize("folder_of", [whisper_folder, chat_folder])
def test_something_else_is_not_taken_for_a_model(source, folder_of):
    with pytest.raises(WeightsError, match="model of a supported type"):
        folder_of(str(source))


async def test_pull_fetches_all_that_the_configuration_needs_and_the_copied_cache_needs_no_hub(
    hub, cache, world, monkeypatch
):
    hub.models |= dict.fromkeys(("openai/whisper-tiny", "team/names"), hub.models["team/ready"])
    agents = '[agents.a]\n[agents.b]\nmodel = "local:team/ready"\n[agents.c]\nmodel = "local:team/ready"\n'
    config = f'{agents}[voice]\nmodel = "Tiny"\n[gates.redact]\nnames = true\nnames_model = "team/names"\n'
    needed = needed_models(load_config(world.configure(config)))
    assert [(each.kind, each.is_ready()) for each in needed] == [("chat", False), ("speech", False), ("names", False)]

    assert (await world.command("models", "pull")).count("is ready") == 3

    monkeypatch.setenv("GATEHOUSE_CACHE", str(cache.rename(cache.with_name("carried"))))
    hub.requests.clear()
    assert all(each.is_ready() for each in needed)
    assert (await world.command("models", "pull")).count("carried") == 4
    assert hub.requests == []


async def test_a_local_judge_is_needed_once_a_rule_asks_it(world):
    judge = '[judge]\nmodel = "local:team/judge"\n'
    rule = '[[gates.rules]]\nname = "pay"\nabout = "somebody\'s salary"\naction = "hold"\n'
    for config, is_needed in ((judge, False), (judge + rule, True)):
        names = [each.name for each in needed_models(load_config(world.configure(config)))]
        assert ("team/judge" in names) == is_needed
