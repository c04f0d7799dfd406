"""Starts nanobot's gateway, in its own Python, with Telegram at another address: `THIS_FILE URL CONFIG`."""

import socket
import sys

import tiktoken
from telegram.ext import ApplicationBuilder

url, config = sys.argv[1:]
build = ApplicationBuilder.build
look_up = socket.getaddrinfo


def only_loopback(host, *rest, **named):
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise socket.gaierror(f"{host} is not part of the benchmark")
    return look_up(host, *rest, **named)


def undownloaded(name):
    raise LookupError(f"{name} would be downloaded")  # nanobot then estimates from the bytes


def no_installing(event, arguments):
    if event == "subprocess.Popen" and "install" in arguments[1]:
        raise PermissionError("install what nanobot lacks before the benchmark")


sys.addaudithook(no_installing)
socket.getaddrinfo = only_loopback
tiktoken.get_encoding = undownloaded
ApplicationBuilder.build = lambda builder: build(builder.base_url(f"{url}/bot"))
sys.argv[1:] = ["gateway", "--foreground", "--config", config]

from nanobot.cli.entry import main  # noqa: E402

main()
