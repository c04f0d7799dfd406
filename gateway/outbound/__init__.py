"""The way out: rendering, pacing, sending and streaming what the bot posts."""
