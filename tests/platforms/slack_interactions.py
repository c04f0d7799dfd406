"""What a person can do in the fake for Slack besides writing: commands, buttons, the shortcut and the agent view."""

import json
from pathlib import Path

from tests.platforms.loopback import until
from tests.platforms.platform import Said

TEAM = "THOME"
MANIFEST = Path(__file__).parents[2] / "adapters/slack/manifest.json"


class SlackInteractions:
    """A part of `tests.platforms.slack.Slack`."""

    async def command(self, person, text, chat=None):
        payload = {"command": "/gatehouse", "text": text, "user_id": self.user_id(person), "team_id": TEAM}
        payload |= {"channel_id": chat or f"DPERSON{person.number}", "trigger_id": f"1.2.{next(self._serial)}"}
        await self.deliver(payload | {"response_url": f"{self.url}/response"}, "slash_commands")

    async def press(self, person, post, label):
        user = self.user_id(person)
        trigger = f"1.2.{next(self._serial)}"
        payload = {"type": "block_actions", "trigger_id": trigger, "team": {"id": TEAM}, "channel": {"id": post.chat}}
        payload["user"] = {"id": user, "team_id": self.users[user]["team_id"]}
        payload["actions"] = [{"type": "button", "action_id": post.button_data[label], "action_ts": self._stamp()}]
        await self.deliver(payload | {"message": self.history[post.chat][post.id]}, "interactive")
        return Said(post.chat, post.thread, trigger)

    async def give_feedback(self, person, post, button):
        """Presses `positive_button` or `negative_button`."""
        message = self.history[post.chat][post.id]
        [buttons] = message["blocks"][-1]["elements"]
        action = {"type": "feedback_buttons", "action_id": buttons["action_id"], "value": buttons[button]["value"]}
        await self._interact(person, "block_actions", channel={"id": post.chat}, message=message, actions=[action])

    async def use_shortcut(self, person, said, question):
        """Picks the message, and fills in the form that opens."""
        [shortcut] = json.loads(MANIFEST.read_text())["features"]["shortcuts"]
        picked = {"channel": {"id": said.chat}, "message": self.history[said.chat][said.id]}
        picked |= {"callback_id": shortcut["callback_id"], "response_url": f"{self.url}/response"}
        await self._interact(person, "message_action", **picked)
        await until(lambda: self.views)
        await self.submit(person, self.views[-1], question)

    async def submit(self, person, view, typed):
        [field] = view["blocks"]
        values = {field["block_id"]: {field["element"]["action_id"]: {"type": "plain_text_input", "value": typed}}}
        await self._interact(person, "view_submission", view=view | {"state": {"values": values}})

    async def open_messages_tab(self, person):
        chat = f"DPERSON{person.number}"
        self.history.setdefault(chat, {})
        await self.emit({"type": "app_home_opened", "user": self.user_id(person), "channel": chat, "tab": "messages"})
        return Said(chat, "", "")

    async def press_stop(self, person, said):
        """Slack ends the thread's streams itself, and leaves the status to the app."""
        stopped = self.messages.end_streams(said.thread)
        event = {"type": "agent_session_stopped", "channel": said.chat, "thread_ts": said.thread}
        await self.emit(
            event | {"user": self.user_id(person), "event_ts": self._stamp(), "streaming_message_ts": stopped}
        )

    async def _interact(self, person, kind, **fields):
        user = self.user_id(person)
        payload = {"type": kind, "trigger_id": f"1.2.{next(self._serial)}", "team": {"id": TEAM}}
        payload["user"] = {"id": user, "team_id": self.users[user]["team_id"]}
        await self.deliver(payload | fields, "interactive")
