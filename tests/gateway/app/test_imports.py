"""Features cost nothing until they are used."""

from tests.platforms.platform import AMY

UNUSED = {
    *("presidio_analyzer", "spacy", "numpy", "ctranslate2", "tokenizers", "onnxruntime", "av", "PIL", "rjieba"),
    *("alembic", "sqlalchemy.dialects.postgresql", "psycopg", "procrastinate"),
    *("cel_expr_python", "google.protobuf", "opentelemetry.sdk", "a2a", "mcp", "authlib", "huggingface_hub"),
    *("anthropic", "google.genai", "slack_sdk", "discord", "aiogram"),
}


async def test_a_default_daemon_answers_without_importing_what_it_does_not_use(world, telegram, model):
    async with world.process(environment={"PYTHONPROFILEIMPORTTIME": "1"}):
        await telegram.reply(await telegram.say(AMY, "write to amy@example.com"))

    imported = {line.rpartition("|")[2].strip() for line in world.log if line.startswith("import time:")}
    assert "pydantic_ai" in imported
    assert imported & UNUSED == set()
