"""The one HTTP listener: health, webhooks, the chat page and the API."""
