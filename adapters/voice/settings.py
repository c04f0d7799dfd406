"""The `[voice]` table."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, SecretStr, StringConstraints, field_validator

LANGUAGES = """
    af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is
    it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk
    sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh
""".split()  # noqa: SIM905


def base_language(tag: str) -> str:
    """Turns "en-GB" into "en" and "zh_TW" into "zh": Whisper knows languages, not regions."""
    return tag.strip().lower().replace("_", "-").partition("-")[0]


def _checked(tag: str) -> str:
    if (code := base_language(tag)) not in LANGUAGES:
        raise ValueError('not a language code that Whisper knows; use one such as "en", "de" or "zh"')
    return code


PiperVoice = Annotated[str, StringConstraints(pattern=r"^([a-z]+_[A-Z]+-\w+-\w+|.+\.onnx)$")]
USUAL_VOICES = {
    "en": "en_US-ljspeech-medium",
    "de": "de_DE-thorsten-medium",
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
}


class SpeechSettings(BaseModel, extra="forbid", frozen=True):
    """Spoken answers, for those who ask for them with /voice."""

    voices: dict[str, PiperVoice] = Field(
        default={},
        description='Piper voices by language, as a name such as "en_GB-cori-high" or an .onnx file. '
        "English, German, Spanish and French have one by default.",
    )
    base_url: HttpUrl | None = Field(
        default=None, description="An OpenAI-compatible endpoint to use in place of Piper. It gets no real value."
    )
    api_key: SecretStr | None = Field(default=None, description="The endpoint's key.")
    model: str = Field(default="tts-1", description="The endpoint's model.")
    voice: str = Field(default="alloy", description="The endpoint's voice.")

    @field_validator("voices")
    @classmethod
    def _by_language(cls, voices: dict[str, str]) -> dict[str, str]:
        return {_checked(language): voice for language, voice in voices.items()}

    def voice_for(self, language: str) -> str | None:
        return (USUAL_VOICES | self.voices).get(base_language(language))


class VoiceSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str = Field(
        default="small",
        min_length=1,
        description='A Whisper size such as "tiny", "base" or "small", a Hugging Face name, or a folder.',
    )
    language: str | None = Field(
        default=None, description='The language spoken, as a code such as "en" or "zh". Default: detected.'
    )
    languages: tuple[str, ...] = Field(
        default=(), description='The languages among which detection chooses, such as ["en", "de"]. Default: all.'
    )
    vocabulary: tuple[str, ...] = Field(
        default=(), description="Names and jargon to expect, spelled as they should be written."
    )
    chinese_script: Literal["simplified", "traditional"] = Field(
        default="simplified", description="How Chinese is written where the sender's own script is not known."
    )
    device: Literal["auto", "cpu", "cuda"] = Field(
        default="auto", description='Where the model runs. "auto" takes a CUDA GPU if one is present and works.'
    )
    echo: bool = Field(
        default=False, description="Send the redacted transcript back to senders who have not chosen with /voice."
    )
    max_megabytes: int = Field(default=200, gt=0, description="The largest audio or video file that is transcribed.")
    max_minutes: int = Field(default=180, gt=0, description="The longest recording that is transcribed.")
    speech: SpeechSettings = Field(default_factory=SpeechSettings)

    @property
    def max_bytes(self) -> int:
        return self.max_megabytes * 10**6

    @field_validator("chinese_script", "device", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("language")
    @classmethod
    def _known_language(cls, value: str | None) -> str | None:
        return None if base_language(value or "") in ("", "auto") else _checked(value or "")

    @field_validator("languages")
    @classmethod
    def _known_languages(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(_checked, values)))

    @field_validator("vocabulary")
    @classmethod
    def _short_vocabulary(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        if sum(map(len, words)) > 500:
            raise ValueError("Whisper has room for about 500 characters; keep the words that matter most")
        return tuple(filter(None, map(str.strip, words)))
