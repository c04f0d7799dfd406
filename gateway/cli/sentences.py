"""`gatehouse sentences`."""

import json
from typing import Annotated

import typer

from gateway.cli.common import ConfigFile, configuration, say
from gateway.common.errors import ConfigError


def sentences(
    language: Annotated[str, typer.Argument(help="Such as de or zh-Hant. Default: [language] default.")] = "",
    config: ConfigFile = None,
) -> None:
    """List what Gatehouse itself says in chats, as TOML to copy from and reword."""
    from gateway.domain.language.tags import language_of
    from gateway.domain.notices.catalogue import all_sentences

    wording = configuration(config).wording
    if not (wanted := language_of(language or wording.settings.default)):
        raise ConfigError(f"{language} is not a language tag. Use one such as {', '.join(wording.settings.offered)}.")
    say(f"[language.sentences.{wanted}]")
    for key, sentence in sorted(all_sentences().items()):
        say(f"{key} = {json.dumps(wording.template(sentence, wanted), ensure_ascii=False)}")
