"""The catalogue of the sentences that the gateway itself posts in chats: one module for each topic."""
