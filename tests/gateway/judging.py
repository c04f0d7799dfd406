"""A scripted judge, and rules to try it with."""

import json

from tests.gateway.world import table
from tests.platforms.model import Model

PAY = "what a named person earns"


def rule(name, **keys):
    examples = [table("[gates.rules.examples]", each) for each in keys.pop("examples", ())]
    return "".join([table("[gates.rules]", {"name": name, **keys}), *examples])


class Judge(Model):
    """A second fake model. It says that a topic applies to a text that holds one of the topic's words."""

    def __init__(self, **words):
        super().__init__()
        self.words = words
        self.default = self.by_words

    def toml(self, **keys):
        return table("judge", keys) + table("judge.model", self.settings() | {"name": "openai-chat:judge"})

    def by_words(self, request):
        return json.dumps(
            {
                key: {topic: self.words[topic] in each["text"] for topic in each["topics"]}
                for key, each in json.loads(request.prompt).items()
            }
        )

    @property
    def asked_about(self):
        """For each request, its texts."""
        return [[each["text"] for each in json.loads(request.prompt).values()] for request in self.requests]
