"""The questions of `gatehouse init`: a channel, and a model."""

import os
from collections.abc import Callable, Sequence

from adapters.registry import channel_settings
from gateway.agent.settings import FIRST_RUN_MODEL, LOCAL, USUAL_KEYS, ModelSettings
from gateway.common.errors import ConfigError
from gateway.config.model import Config
from gateway.config.variables import Expansion
from gateway.setup.checks import Check, channel_check
from gateway.setup.interview import Interview, Token

NO_CHANNEL = "none"
PUBLIC_URL = ("http", "public_url")
MODEL = ("model",)
SHORT_NAMES = {name.partition(":")[0]: name for name in (*USUAL_KEYS.values(), FIRST_RUN_MODEL)}
OWN_KEY = "MODEL_API_KEY"
"""For a server at a `base_url`, which must not be sent the key of the provider whose API it copies."""


def ask_channel(interview: Interview, name: str) -> str:
    choices = [*channel_settings(), NO_CHANNEL]
    name = name.strip().lower() or interview.questions.choose("Which channel?", choices, "slack")
    if name not in choices:
        raise ConfigError(f"There is no channel named {name}. Use one of {', '.join(choices)}.")
    return name


def set_up_channel(
    interview: Interview, name: str, say: Callable[[str], None], *, allow: Sequence[str], public_url: str, api_url: str
) -> None:
    kind = channel_settings()[name]
    table = ("channels", name)
    ask = interview.questions.ask
    if interview.given((*table, "enabled")) is False:
        raise ConfigError(f"[channels.{name}] has enabled = false. Remove that line, and run this again.")
    if guide := kind.guide():
        other = guide.alternative
        if other and interview.questions.choose(other.question, ("yes", "no"), "no") == "yes":
            say(f"\n{other.steps}\n")
        else:
            say(f"\n{guide.steps}\n")
    if guide and guide.needs_webhook and not (public_url or interview.given(PUBLIC_URL)):
        public_url = ask("The public HTTPS address of Gatehouse, if it has one yet")
    if public_url:
        interview.add(PUBLIC_URL, public_url, "how platforms reach the webhooks")

    if not (interview.given(table) and interview.is_valid([table])):
        for key, variable in kind.environment.items():
            if interview.given((*table, key)) is None:
                interview.add((*table, key), f"${{{variable}}}")
    if api_url:
        interview.add((*table, "api_url"), api_url)
    plain = {each for key, each in kind.environment.items() if kind.model_fields[key].annotation is str}
    interview.ask_and_check(
        name,
        [Token(each, secret=each not in plain) for each in interview.variables_in(table)],
        [table, ("http",)],
        lambda config: [channel_check(name, config.platforms[name], config.http)],
        # What the platform lacks besides can be fixed there later, and needs no other token.
        stops=lambda report: not report.finished,
    )

    if allow or interview.given((*table, "allow")) is None:
        typed = " ".join(allow) or ask("Who may talk to the bot? User ids, * for all, or Enter to approve each by code")
        ids = typed.replace(",", " ").split()
        interview.add((*table, "allow"), ids, 'user ids, or "*"; others get a code for `gatehouse pair approve`')


def set_up_model(interview: Interview, name: str, base_url: str) -> None:
    given = interview.given((*MODEL, "name"))
    if isinstance(given, str) and not name.strip():
        name = Expansion(os.environ).of(given)
    else:
        name = name.strip() or _ask_model(interview)
        name = SHORT_NAMES.get(name.lower(), name)
        if not _is_a_name(name):
            raise ConfigError(f"Write the model as one of {', '.join(SHORT_NAMES)}, or as provider:model.")
        if not (
            name == FIRST_RUN_MODEL == ModelSettings().name and given is None
        ):  # else a key added later would not choose the model
            interview.add((*MODEL, "name"), name, "provider:model")
    if name.startswith(LOCAL):
        if base_url:
            raise ConfigError("--base-url needs a model that is served, as in --model openai-chat:some-model.")
        return

    provider = name.partition(":")[0]
    if not (base_url or given) and provider in ("openai-chat", "ollama"):
        base_url = interview.questions.ask("The address of its API, or Enter for the usual one")
    if base_url:
        interview.add((*MODEL, "base_url"), base_url)
    tokens = [Token(each) for each in interview.variables_in(MODEL)]
    if interview.given((*MODEL, "api_key")) is None:
        if base_url:
            interview.add(
                (*MODEL, "api_key"), f"${{{OWN_KEY}:-none}}", "never blank, or the provider's usual key is sent"
            )
            tokens.append(Token(OWN_KEY, optional=True))
        elif usual := [key for key, model in USUAL_KEYS.items() if model.startswith(f"{provider.partition('-')[0]}:")]:
            variable = next((each for each in usual if os.environ.get(each, "").strip()), usual[0])
            tokens.append(Token(variable, optional=bool(interview.given((*MODEL, "base_url")))))
    interview.ask_and_check("model", tokens, [MODEL], _model_checks, stops=lambda report: report.has_problems)


def _ask_model(interview: Interview) -> str:
    usual = ModelSettings().name.partition(":")[0]
    names = ", ".join(SHORT_NAMES)
    while True:
        name = interview.questions.ask(f"Which model? ({names}, or a name such as ollama:qwen3)", usual)
        if name.lower() in SHORT_NAMES or _is_a_name(name):
            return name


def _is_a_name(name: str) -> bool:
    return all(name.partition(":"))


def _model_checks(config: Config) -> list[Check]:
    from gateway.setup.models import hosted_model_checks

    return list(hosted_model_checks(config))
