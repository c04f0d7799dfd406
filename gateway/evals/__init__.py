"""Replays task sets through the gates and the agent, grades the answers, and makes new cases from real chats."""
