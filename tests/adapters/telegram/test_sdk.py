import subprocess
import sys

# A process of its own, since this one may have imported aiogram already.
SCRIPT = """
import sys
from pydantic import BaseModel
from adapters.telegram.settings import TelegramSettings

settings, rebuild = TelegramSettings(token="1:abc"), vars(BaseModel)["model_rebuild"]
assert "aiogram" not in sys.modules
settings.build()
assert vars(BaseModel)["model_rebuild"] is rebuild

from aiogram.types import Update

assert not Update.__pydantic_complete__
message = {"message_id": 1, "date": 1, "chat": {"id": 2, "type": "private"}}
assert Update.model_validate({"update_id": 1, "message": message}).message.chat.id == 2
"""


def test_aiograms_unused_models_are_not_built_but_still_work():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
