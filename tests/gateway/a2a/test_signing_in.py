import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import aiohttp
import grpc
import jwt
import pytest
from a2a.types import SendMessageRequest, a2a_pb2_grpc
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.json_format import ParseDict

from gateway.common.errors import ConfigError
from gateway.config.load import load_config
from tests.gateway.a2a.calling import A2A, KEY, OTHER_KEY, Caller, message, spare_address, state
from tests.gateway.world import ADMIN_TOKEN
from tests.platforms.loopback import LoopbackServer

CARD = "/.well-known/agent-card.json"


async def test_a_key_opens_only_its_own_tasks_and_nothing_else(world, model):
    partner = Caller(world)
    rival = Caller(world, OTHER_KEY)
    model.will_answer("Which day?")
    async with world.running(A2A + 'push_urls = ["http://127.0.0.1:1/never"]\n'):
        task = await partner.send("the secret plan", messageId="same", contextId="same")
        for key in ("", "wrong", ADMIN_TOKEN):
            refused = await Caller(world, key).post("GetTask", id=task["id"])
            assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert (await world.http.get("/a2a/default/tasks")).status == 401
        assert (await world.http.post("/api/messages", data="hi", headers=partner.headers)).status == 401
        for method in ("GetTask", "CancelTask", "SubscribeToTask"):
            assert await rival.error(method, id=task["id"]) == -32001
        assert await rival.error("ListTaskPushNotificationConfigs", taskId=task["id"]) == -32001
        assert await rival.error("SendMessage", message=message("hi", taskId=task["id"])) == -32001
        own = await rival.send("hello", messageId="same", contextId="same")
        assert [each["id"] for each in (await rival.call("ListTasks"))["tasks"]] == [own["id"]] != [task["id"]]
    assert "secret plan" not in model.requests[-1].everything


class Issuer(LoopbackServer):
    def __init__(self):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.fetches = 0
        self.status = 200

    def routes(self):
        async def keys(_):
            self.fetches += 1
            public = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
            return web.json_response({"keys": [public | {"kid": "one"}]}, status=self.status)

        return [web.get("/keys", keys)]

    def token(self, key=None, algorithm="ES256", kid="one", **changes):
        claims = {"iss": "issuer", "aud": "gatehouse", "sub": "jo@example.com", "exp": time.time() + 300} | changes
        claims = {name: value for name, value in claims.items() if value}
        return jwt.encode(claims, None if algorithm == "none" else key or self.key, algorithm, {"kid": kid})


async def test_an_oauth_token_must_be_the_issuers_for_us_and_in_date(world, model):
    async with Issuer() as issuer:
        urls = f'jwks_url = "{issuer.url}/keys"\ntoken_url = "{issuer.url}/token"\n'
        config = f'{A2A}deny = ["oauth:banned"]\n[a2a.oauth]\nissuer = "issuer"\naudience = "gatehouse"\n{urls}'
        wrong = [
            *(issuer.token(**each) for each in ({"iss": "issue"}, {"aud": "other"}, {"exp": 1}, {"exp": None})),
            *(issuer.token(**each) for each in ({"sub": None}, {"kid": "two"}, {"algorithm": "none"})),
            issuer.token(ec.generate_private_key(ec.SECP256R1())),
            issuer.token("a shared secret that is long enough for it", "HS256"),
            "not.a.token",
        ]
        async with world.running(config):
            issuer.status = 500
            assert (await Caller(world, issuer.token()).post("ListTasks")).status == 503
            issuer.status = 200
            task = await Caller(world, issuer.token()).send("hello")
            assert {(await Caller(world, each).post("ListTasks")).status for each in wrong} == {401}
            assert state(await Caller(world, issuer.token(sub="banned")).send("hello")) == "rejected"
            keyed = await Caller(world).send("hello")
            assert await Caller(world, issuer.token(sub="partner")).error("GetTask", id=keyed["id"]) == -32001
            assert set((await (await world.http.get(CARD)).json())["securitySchemes"]) == {"key", "oauth"}
            assert b"jo@example.com" not in world.on_disk()
            assert "messages 1" in await world.command("forget", "--user", "a2a:oauth:jo@example.com")

    assert (state(task), issuer.fetches) == ("completed", 2)
    assert not model.saw("jo@example.com")


def certify(folder, name, authority=None):
    """Writes NAME.pem and NAME.key. Without an `authority` it is one."""
    key = ec.generate_private_key(ec.SECP256R1())
    now = datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    issuer, signer = authority or (subject, key)
    certificate = (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.BasicConstraints(ca=not authority, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(signer, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(private)
    return subject, key


async def test_a_client_certificate_signs_in_over_https_and_grpc(world):
    folder = world.folder
    listen = spare_address()
    grpc_listen = spare_address()
    authority = certify(folder, "ca")
    certify(folder, "server", authority), certify(folder, "billing", authority), certify(folder, "stranger")
    files = 'certificate = "server.pem"\nkey = "server.key"\nclient_ca = "ca.pem"\n'
    config = '[a2a]\nenabled = true\nallow = ["cert:billing"]\n'

    async def send(name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(folder / "ca.pem")
        if name:
            context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
        caller = Caller(world, "")
        async with aiohttp.ClientSession(f"https://{listen}", connector=aiohttp.TCPConnector(ssl=context)) as http:
            caller.http = http
            return await caller.send("hello")

    async with world.running(f'{config}grpc.listen = "{grpc_listen}"\n[a2a.tls]\nlisten = "{listen}"\n{files}'):
        card = await (await world.http.get(CARD)).json()
        assert (card["url"], list(card["securitySchemes"])) == (f"https://{listen}/a2a/default", ["mtls"])
        assert state(await send("billing")) == "completed"
        for name in ("stranger", None):
            with pytest.raises(aiohttp.ClientConnectionError):
                await send(name)
        assert (await Caller(world).post("ListTasks")).status == 401
        pems = [(folder / each).read_bytes() for each in ("ca.pem", "billing.key", "billing.pem")]
        async with grpc.aio.secure_channel(grpc_listen, grpc.ssl_channel_credentials(*pems)) as channel:
            request = ParseDict({"message": message("over gRPC")}, SendMessageRequest())
            answer = await a2a_pb2_grpc.A2AServiceStub(channel).SendMessage(request)
        assert answer.task.artifacts[0].parts[0].text == "Heard: over gRPC"
        assert len({each.sender.id for each in world.records()}) == 1


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("[a2a]\nenabled = true\n", "no caller could sign in"),
        (A2A + 'agents = ["nobody"]\n', "no agent named nobody"),
        (A2A.replace(KEY, "short"), "shorter than"),
        (A2A.replace(KEY, ADMIN_TOKEN), "the admin's token"),
        (A2A + 'oauth = {issuer="i", audience="a", jwks_url="http://a.test", token_url="https://a.test"}\n', "https"),
    ],
)
async def test_a_mistake_in_the_settings_is_named(world, config, complaint):
    with pytest.raises(ConfigError, match=complaint):
        load_config(world.configure(config))
