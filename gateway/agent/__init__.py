"""The agent loop, on Pydantic AI, and the models that it can run on."""
