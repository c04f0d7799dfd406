from gateway.agent.tools.a2a import MAX_CHARACTERS, MAX_FILES, File

__all__ = ["MAX_CHARACTERS", "MAX_FILES", "File"]
