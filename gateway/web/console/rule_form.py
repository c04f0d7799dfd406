"""Turns the rule form's fields into a rule's text, and a saved rule into the form's values."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from gates.redaction.view import normalised
from gates.rules.recipes import RECIPES
from gates.rules.settings import Rule
from gateway.admin.rules.plain_rule import PlainCondition, plain_condition
from gateway.config.variables import Expansion
from gateway.runtime.rules.changes import blocks_of
from gateway.runtime.rules.draft import tables_of
from gateway.runtime.rules.tables import assign
from gateway.web.console.forms import Form, incomplete, prefixed, words

_EXTRAS = {"reply": ("drop", "hold"), "advice": ("revise",), "label": ("label",), "agent": ("route",)}
_MISSING = {"label": "Write the label.", "agent": "Choose who answers."}


@dataclass(frozen=True)
class ShownRule:
    """A saved rule, for its sentence and its form."""

    name: str
    """By which its block is found."""
    block: str
    rule: Rule | None
    """None if it has a mistake."""
    condition: PlainCondition | None = None
    reads_variables: bool = False

    @property
    def what(self) -> str:
        """The form's first choice. Empty if the form cannot hold this rule."""
        rule = self.rule
        condition = self.condition
        if not rule or self.reads_variables:
            return ""
        if rule.recipe:
            recipe = RECIPES[rule.recipe]
            is_as_shipped = (rule.about, rule.when) == (recipe["about"], recipe.get("when", "true"))
            return "recipe" if is_as_shipped and not rule.pattern else ""
        if not condition or rule.pattern not in (None, condition.pattern) or "\\" in (rule.replace or ""):
            return ""
        given = {"words": condition.words, "topic": rule.about, "finding": condition.finding}
        kinds = [name for name, value in (given | {"attachment": condition.attachment}).items() if value] or [
            "anything"
        ]
        places = [bool(rule.chats), bool(rule.except_chats), condition.direct is not None]
        return kinds[0] if len(kinds) == 1 and sum(places) <= 1 else ""


def shown_rules(text: str) -> list[ShownRule]:
    """Variables stay unread, since a page must not show what they hold."""
    shown = []
    for name, block in blocks_of(text).items():
        for table in tables_of(block)[:1]:
            expanded = (expansion := Expansion({})).of(table)
            try:
                rule = Rule.model_validate(table if expansion.read else expanded)
            except ValidationError:
                shown.append(ShownRule(name, block, None))
            else:
                shown.append(ShownRule(name, block, rule, plain_condition(rule.when), bool(expansion.read)))
    return shown


def with_form(form: Form, base: str) -> str:
    """The rules with the form's in the place of the one that it edits, or else at the end."""
    blocks = blocks_of(base)
    edited = form.get("editing", "")
    old: dict[str, Any] = next(iter(tables_of(blocks.get(edited, ""))), {}) if edited else {}
    table = _table(form, [name for name in blocks if name != edited])
    table |= {key: old[key] for key in ("enabled", "examples") if key in old}
    if table["action"] == "revise" and "reply" in old and old.get("action") not in _EXTRAS["reply"]:
        table["reply"] = old["reply"]  # the form shows that field only for the other actions
    if not old:
        return "\n".join([*blocks.values(), with_keys("[[gates.rules]]\n", table)])
    return "\n".join((blocks | {edited: with_keys(blocks[edited], table)}).values())


def with_keys(block: str, table: dict[str, Any]) -> str:
    """A rule's block with these keys. Its comments stay."""
    import tomlkit

    document: Any = tomlkit.parse(block)
    when = table.get("when", "")
    if when and not re.search(r"['\x00-\x1f\x7f]", when):  # a condition is full of quotes and backslashes
        table = table | {"when": tomlkit.string(when, literal=True)}
    assign(document["gates"]["rules"][0], table)
    text = tomlkit.dumps(document).strip() + "\n"
    return (
        text if tomllib.loads(text) == {"gates": {"rules": [table]}} else tomlkit.dumps({"gates": {"rules": [table]}})
    )


def _table(form: Form, taken: list[str]) -> dict[str, Any]:
    what = form.get("what", "")
    action = form.get("action", "")
    condition = _condition(form)
    table: dict[str, Any] = {"name": words(form, "name") or _free_name(form, condition, taken)}
    if what == "recipe":
        table["recipe"] = form.get("recipe", "")
    if not (on := list(prefixed(form, "on"))):
        raise incomplete("Tick at least one kind of text for the rule to check.")
    if on != RECIPES.get(table.get("recipe", ""), {}).get("on", ["message"]):
        table["on"] = on
    if (where := form.get("where")) in ("chats", "except_chats"):
        if not (chats := list(prefixed(form, "chat"))):
            raise incomplete("Tick at least one chat.")
        table[where] = chats
    if (when := condition.as_cel()) != "true":
        of_recipe = RECIPES.get(table.get("recipe", ""), {}).get("when")
        table["when"] = f"{of_recipe} && {when}" if of_recipe else when
    if what == "topic":
        if not (about := words(form, "about")):
            raise incomplete("Say what the topic is.")
        table["about"] = about
    table["action"] = action
    if action == "rewrite":
        if not condition.words:
            raise incomplete("Only words can be replaced. Choose “certain words” above, or another action.")
        table |= {"pattern": condition.pattern, "replace": words(form, "replace").replace("\\", "\\\\")}
    for key, actions in _EXTRAS.items():
        if action in actions and (value := words(form, key)):
            table[key] = value
        elif action in actions and key in _MISSING:
            raise incomplete(_MISSING[key])
    return table | ({"shadow": True} if "shadow" in form else {})


def _condition(form: Form) -> PlainCondition:
    what = form.get("what")
    who = form.get("who", "everyone")
    typed = re.split(r"[\n,;、]", normalised(form.get("words", ""))) if what == "words" else []
    listed = tuple(dict.fromkeys(filter(None, (" ".join(each.split()) for each in typed))))
    people, roles = (tuple(prefixed(form, each)) if who != "everyone" else () for each in ("person", "role"))
    if what == "words" and not listed:
        raise incomplete("Write the words to look for.")
    if who != "everyone" and not (people or roles):
        raise incomplete("Tick at least one person or role.")
    return PlainCondition(
        words=listed,
        finding=form.get("finding", "any") if what == "finding" else "",
        attachment=form.get("attachment", "any") if what == "attachment" else "",
        direct={"direct": True, "groups": False}.get(form.get("where", "")),
        people=people,
        roles=roles,
        excepting=who == "except",
    )


def _free_name(form: Form, condition: PlainCondition, taken: list[str]) -> str:
    what = form.get("what", "")
    subject = {"words": " ".join(condition.words[:1]), "topic": form.get("about", "")}.get(what, form.get(what, what))
    subject = what if subject == "any" else subject
    parts = re.findall(r"[^\W_]+", subject if what == "recipe" else f"{form.get('action', '')} {subject}")
    stem = "-".join(parts[:5]).lower()[:60] or "rule"
    return next(name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)
