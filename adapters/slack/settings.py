"""The keys of `[channels.slack]`."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator

from adapters.adapter import Adapter, AdapterSettings
from adapters.guide import Guide


class SlackSettings(AdapterSettings, frozen=True):
    environment: ClassVar[Mapping[str, str]] = {"bot_token": "SLACK_BOT_TOKEN", "app_token": "SLACK_APP_TOKEN"}

    bot_token: SecretStr = Field(description="The Bot User OAuth Token, which starts with xoxb-.")
    app_token: SecretStr | None = Field(
        default=None, description="An app-level token, which starts with xapp-. Events then arrive by Socket Mode."
    )
    signing_secret: SecretStr | None = Field(
        default=None, description="The app's signing secret. Events then arrive at POST /webhooks/slack."
    )
    feedback_buttons: bool = Field(default=True, description="Whether answers have thumbs-up and thumbs-down buttons.")
    suggested_prompts: tuple[Annotated[str, Field(min_length=1, max_length=150)], ...] = Field(
        default=("What can you do for me?", "Help me draft a message"),
        max_length=4,
        description="What the agent view offers to someone who opens it.",
    )
    api_url: HttpUrl = Field(default=HttpUrl("https://slack.com/api/"), description="Where Slack's Web API is.")

    @field_validator("bot_token", "app_token", "signing_secret")
    @classmethod
    def _trimmed(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is None:
            return None
        value = secret.get_secret_value().strip()
        if not (value and value.isascii() and value.isprintable()):
            raise ValueError("it is empty or holds odd characters: copy it again from the app's settings in Slack")
        return SecretStr(value)

    @model_validator(mode="after")
    def _has_a_way_in(self) -> Self:
        if self.app_token is None and self.signing_secret is None:
            raise ValueError("set app_token for Socket Mode, or signing_secret for events over HTTP")
        return self

    @classmethod
    def guide(cls) -> Guide:
        from adapters.slack.guide import GUIDE

        return GUIDE

    def build(self) -> Adapter:
        from adapters.slack.adapter import SlackAdapter

        return SlackAdapter(self)
