"""An admin's jobs, done in Chromium. They are in one module so that they share a daemon and a browser."""

import csv
import io
import json
import re

import anyio
import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

from gateway.common.clock import now
from tests.gateway.admin.rules.keeping import rule
from tests.gateway.knowledge.in_process import index_in_process
from tests.gateway.scenes import HOLD
from tests.gateway.web.browser import new_context, type_in
from tests.gateway.web.console.desk import DESKTOP, MARKUP, PHONE, refreshed, somebody, toast
from tests.gateway.web.test_signin import guarded_routes
from tests.platforms.loopback import until
from tests.platforms.model import Call, Failure
from tests.platforms.platform import Fault

WAITS = "waiting for an admin"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def save(page, saying="is saved and in force"):
    await button(page, "Save").click()
    await toast(page).to_contain_text(saying)


# Rules


async def test_a_rule_is_made_tried_previewed_switched_moved_and_undone_without_cel(desk):
    room = await desk.room(0)
    carla = somebody("Carla")
    dev = somebody("Dev")
    await desk.ask(dev, "hello")
    await desk.ask(carla, f"money back please {MARKUP}", room=0, mention=True)
    await desk.configure("# Spam\n" + rule("spam", "when = 'text.contains(\"airdrop\")'\n"))
    page = await desk.open("/rules", PHONE)
    await page.get_by_role("link", name="New rule").click()
    await button(page, "Save").click()
    await expect(page.locator("#problems")).to_have_text("Write the words to look for.")
    await page.get_by_label("Words or phrases").fill("Refund, money back\n退款")
    await page.get_by_label("Only in these chats").check()
    await page.get_by_role("checkbox", name=room.label).check()
    await page.get_by_label("Everyone but these people").check()
    await page.get_by_role("checkbox", name="Dev").check()
    await page.get_by_role("checkbox", name="hr role").check()
    await page.get_by_text("Where, and from whom").click()
    await page.get_by_label("Try it in").select_option(label=room.label)
    await page.locator("#sample-text").fill("a REFUND for quokka@example.com")
    await expect(page.locator(".verdict")).to_have_text("Held by rule:hold-refund")
    await button(page, "Preview").click()
    await expect(page.locator("#preview li")).to_contain_text(f"{MARKUP} through → hold by rule:hold-refund")
    await save(page)
    await expect(page.locator(".sentence").last).to_have_text(
        f"If a message in {room.label} from anyone but Dev and the role hr has one of the words Refund, money back or "
        "退款, hold it for an admin."
    )

    await desk.ask(carla, "my refund?", WAITS, room=0, mention=True)
    await desk.ask(dev, "whose refund?", "Heard: whose refund", room=0, mention=True)
    await desk.ask(carla, "a refund in a DM", "Heard: a refund")
    await page.reload()
    await expect(page.locator("#rule-list .item").last).to_contain_text("Matched 1 time this month")

    await page.get_by_role("link", name="Edit hold-refund").click()
    await expect(page.get_by_role("checkbox", name="Dev")).to_be_checked()
    await page.get_by_label("Drop it").check()
    await page.get_by_label("What the sender is told").fill("Ask ${BILLING}.")
    await save(page)
    await desk.ask(carla, "refund now", "Ask ${BILLING}.", room=0, mention=True)
    await button(page, "Move hold-refund up").press("Enter")
    await toast(page).to_contain_text("changed the order")
    await page.get_by_role("switch", name="hold-refund").press("Space")
    await expect(page.get_by_role("switch", name="hold-refund")).not_to_be_checked()
    await expect(page.get_by_role("switch", name="hold-refund")).to_be_focused()
    await desk.ask(carla, "last refund", "Heard: last refund", room=0, mention=True)
    await page.get_by_role("button", name="Undo").click()
    await expect(page.get_by_role("switch", name="hold-refund")).to_be_checked()
    await page.get_by_role("link", name="Edit as text").click()
    await expect(page.locator("#rules")).to_have_value(re.compile("hold-refund.*# Spam", re.S))
    assert b"quokka" not in desk.world.on_disk()


async def test_a_topic_is_judged_only_when_asked_and_a_held_reply_is_edited_before_its_release(desk):
    page = await desk.open("/rules/form")
    await page.get_by_label("A ready-made topic").check()
    await page.get_by_label("Ready-made topic, judged").select_option("money-promises")
    await expect(page.get_by_label("The bot's replies")).to_be_checked()
    await page.get_by_label("A topic, in plain words").check()
    await page.get_by_label("The topic.").fill("what a person earns")
    await page.get_by_label("Hold it for an admin").check()
    await page.get_by_text("Where, and from whom").click()
    await page.get_by_label("Try it as").select_option("reply")
    asked = len(desk.model.requests)
    await page.locator("#sample-text").fill("Carl earns a lot")
    await expect(button(page, "Ask the judge")).to_be_visible()
    assert len(desk.model.requests) == asked
    await button(page, "Ask the judge").click()
    await expect(page.locator("#trial")).to_contain_text("Judging cost $")

    await page.get_by_label("Certain words").check()
    await page.get_by_label("Words or phrases").fill("guarantee")
    await save(page)
    desk.model.will_answer("I guarantee it.")
    said = await desk.slack.say(somebody("Gus"), "will it work?")
    await until(lambda: any(each.state == "held" for each in desk.world.records()))
    await desk.go(page, "/waiting")
    await page.get_by_role("link", name="Edit reply").click()
    await page.get_by_label("The reply, which you may change").fill("It should.")
    await page.get_by_role("button", name="Release message").click()
    await desk.slack.reply(said, "It should.")


async def test_a_rule_that_cannot_work_is_refused_with_its_fix_at_its_line(desk):
    page = await desk.open("/rules/text")
    untouched = desk.world.config_file.read_text()
    for when, fix in [
        ('channel == "#finance"', 'chat == "#finance"'),
        ('chat_id == "slack:C1"', "has no channel before it"),
        ('"EMAIL" in findings', 'did you mean "EMAIL_ADDRESS"'),
        ('role == "admins"', "there is no role named admins"),
        ("attachments[0].size > 1", "attachments.exists"),
        ('chat == "#nowhere"', "no chat named #nowhere"),
        ("direct and voice", "&&"),
        ('channel = "slack"', "=="),
        ("text contains x", "text.contains("),
        ('"x" in text', "text.contains("),
        ("chat_id == -100123", '"-100123"'),
        ('text.lower() == "x"', "lowerAscii"),
        ("text == “x”", "straight"),
    ]:
        await page.locator("#rules").fill("\n" + rule("a", f"when = '{when}'\n"))
        await button(page, "Save").click()
        await expect(page.locator("#problems")).to_contain_text(re.compile(f"Line 5when: .*{re.escape(fix)}"))
    await expect(page.locator("#lines > :nth-child(5)")).to_have_class("faulty")
    assert desk.world.config_file.read_text() == untouched


async def test_two_admins_lose_no_change_and_choose_where_they_clash(desk):
    await desk.configure(rule("one", "when = 'voice'\n") + "\n" + rule("two", "when = 'external'\n"))
    editor, other, stale = [await desk.open(path) for path in ("/rules/text", "/rules", "/rules")]
    text = editor.locator("#rules")
    typed = (await text.input_value()).replace("'voice'", "'voice && direct'") + "\n" + rule("mine", "when = 'voice'\n")
    await text.fill(typed)
    await button(other, "Remove one").click()
    await toast(other).to_contain_text("removed one")
    await other.get_by_role("switch", name="two").click()
    await toast(other).to_contain_text("changed two")

    for press in (stale.get_by_role("button", name="Undo"), stale.get_by_role("switch", name="two")):
        await press.click()
        await toast(stale).to_contain_text("were changed meanwhile, so nothing was saved")
        await stale.locator("#toast").click()
    await button(editor, "Save").click()
    await expect(editor.locator("#conflicts")).to_contain_text("Nothing is saved yet")
    await expect(editor.locator("#conflicts legend")).to_have_text(["one"])
    await expect(text).to_have_value(typed)  # so there is nothing of the other's for Ctrl+Z to take back
    await editor.get_by_label("Keep theirs: removed").check()
    await save(editor, "added mine. What others saved meanwhile is kept.")
    await expect(editor.get_by_role("switch")).to_have_count(2)
    await expect(editor.get_by_role("switch", name="two")).not_to_be_checked()


async def test_a_preview_shows_a_changed_replacement_and_not_what_another_admin_saved(desk):
    await desk.ask(somebody("Pia"), "darn it")
    await desk.ask(somebody("Quinn"), "a walrus")
    rewrite = rule("mild", "pattern = 'darn'\nreplace = 'oh'\n").replace("drop", "rewrite")
    await desk.configure(rewrite)
    page = await desk.open("/rules/text")
    await desk.configure(rule("theirs", "when = 'text.contains(\"walrus\")'\n"))
    await page.locator("#rules").fill(rewrite.replace("'oh'", "'dear me'"))
    await button(page, "Preview").click()
    await expect(page.locator("#preview li")).to_have_text([re.compile("darn it.*with other words", re.S)])


async def test_an_edit_of_the_file_is_on_record_and_a_broken_one_can_be_undone(desk):
    await desk.configure(rule("kept", "when = 'voice'\n") + "[budgets.total]\nday = 9000\n")
    good = desk.world.config_file.read_text()
    await desk.edit_file(good.replace('action = "drop"', "action = drop"))
    await desk.world.logged("not valid TOML")
    page = await desk.open()
    await expect(page.locator("#trouble")).to_contain_text("The edit was not applied")
    await page.get_by_role("link", name="Open: The edit").click()
    await expect(page.locator("#rule-list")).to_contain_text("kept")
    await button(page, "Undo the edit of the file").click()
    await expect(page.locator("#status")).to_contain_text(re.compile(r"Version \d+ is in force"))
    assert desk.world.config_file.read_text().strip() == good.strip()
    assert "action = drop" in (desk.world.data / "refused.toml").read_text()
    await desk.go(page, "/activity")
    for what in ("Changed budgets.total in gatehouse.toml", "Changed the rules to version"):
        await expect(page.locator("tr", has_text=what).first).to_contain_text("the file on")


# What is hidden, and chats


async def test_what_is_hidden_is_changed_tried_previewed_and_undone_by_two_admins(desk):
    hana = somebody("Hana")
    await desk.ask(hana, "how is Nightjar going?")
    page, other = [await desk.open("/hidden", PHONE) for _ in "ab"]
    await other.get_by_label("Values that are not private").fill("sales@example.com")
    await other.get_by_label("Phone number").first.select_option("drop")
    await save(other)

    await page.locator("#sample-text").fill("write to help@example.com about Nightjar")
    await button(page, "This is not private: help@example.com").click()
    await page.get_by_label("A new kind").fill("Project")
    await page.get_by_label("Its words").fill("Nightjar")
    await page.get_by_label("Phone number").first.select_option("hide")
    await expect(page.locator("#trial")).to_contain_text("write to help@example.com about [PROJECT_1]")
    await button(page, "Save").click()
    await expect(page.locator("#conflicts legend")).to_have_text(["treat.PHONE_NUMBER"])
    await page.get_by_label("Keep mine").check()
    await button(page, "Preview").click()
    await expect(page.locator("#preview li", has_text="how is Nightjar")).to_contain_text("hides more PROJECT")
    await save(page)
    await desk.ask(hana, "Nightjar: sales@example.com help@example.com", "Heard: Nightjar: sales")
    assert "[PROJECT_1]: sales@example.com help@example.com" in desk.model.requests[-1].prompt
    await expect(page.get_by_label("Phone number").first).to_have_value("hide")
    await page.get_by_role("button", name="Undo").click()
    await expect(page.get_by_label("Values that are not private")).to_have_value("sales@example.com")


async def test_a_missed_value_is_hidden_erased_and_kept_as_an_example_and_a_false_one_is_let_through(desk):
    ivo = somebody("Ivo")
    desk.model.will_answer(Call("remember", text="the site is Zürich Annex"), "Noted: Zürich annex.")
    missed = await desk.ask(ivo, "we move to Zürich Annex soon", "Noted")
    await desk.ask(somebody("Jo"), "is ZÜRICH ANNEX far?")
    page = await desk.open(f"/messages/{missed}")
    await page.get_by_label("A missed value").fill("Zürich Annex")
    await page.get_by_label("Its kind").fill("Site")
    await button(page, "This should have been hidden").click()
    await toast(page).to_contain_text("Messages erased: 2.")
    assert "annex" not in desk.world.on_disk().decode(errors="replace").lower()
    await expect(page.locator("#examples")).to_contain_text("we move to Zürich Annex soon")
    await expect(page.get_by_label("Words hidden as Site")).to_have_value("Zürich Annex")
    await page.get_by_label("Words hidden as Site").fill("Zürich Annex\nBern Depot")
    await save(page)
    saved = (desk.world.folder / "gatehouse.toml").read_text()
    assert ("Bern Depot" in saved, "annex" in saved.lower()) == (True, False)
    await page.get_by_label("Words hidden as Site").fill("")
    await expect(page.locator("#problems")).to_contain_text("“Zürich Annex” would no longer be hidden")

    wrong = await desk.ask(ivo, "zürich annex: ask desk@example.com", "ask desk@")
    assert "[SITE_1]: ask [EMAIL_ADDRESS_1]" in desk.model.requests[-1].prompt
    await desk.go(page, f"/messages/{wrong}")
    await button(page, "This is not private: [EMAIL_ADDRESS_1]").click()
    await toast(page).to_contain_text("From now on that value is not hidden")
    await desk.ask(ivo, "again desk@example.com", "again desk@")
    assert "again desk@example.com" in desk.model.requests[-1].prompt


async def test_an_ignored_message_is_explained_and_the_chats_settings_change_that(desk):
    room = await desk.room(1)
    kai = somebody("Kai")
    await desk.ask(kai, "hello")
    await desk.slack.say(kai, "does anybody know the wifi?", room=1)
    await desk.room(1)
    await desk.world.daemon.core.intake.save_counts()
    page = await desk.open("/messages", PHONE)
    await page.get_by_label("Person").fill("kai")
    await expect(page.locator("#passed-over")).to_contain_text(f"{room.label}: 1 without a mention")
    await page.locator("#passed-over").get_by_role("link", name=room.label).click()
    await page.wait_for_url("**/chats/show?*")
    await page.get_by_label("The bot answers").select_option("all")
    await page.get_by_label("Instructions for this chat").fill("Answer like a pirate.")
    await save(page)
    await expect(page.locator("#chats .item").first).to_contain_text("Its own: answers, instructions")
    await desk.ask(kai, "does anybody know the door code?", "door code", room=1)
    assert desk.model.saw("Answer like a pirate.")


async def test_a_collection_shows_its_state_and_its_trouble_and_can_be_searched(desk, monkeypatch):
    index_in_process(monkeypatch)
    (folder := desk.world.folder / "handbook").mkdir()
    (folder / "leave.md").write_text("# Time off\n\nParents get sixteen weeks. Ask hr@example.com.")
    (folder / "broken.bin").write_text("\0\1\2\3" * 50)
    await desk.configure('[knowledge.handbook]\npath = "handbook"\nroles = ["hr"]\n')
    page = await desk.open("/knowledge", PHONE)
    await expect(page.locator("#collections")).to_contain_text("1 indexed, 0 waiting, 1 unreadable", timeout=120_000)
    await page.get_by_label("Search as the bot would").fill("parental leave")
    await page.keyboard.press("Enter")
    await expect(page.locator("#hits")).to_contain_text("sixteen weeks. Ask [hidden].", timeout=60_000)
    await desk.go(page, "")
    await expect(page.locator("#trouble")).to_contain_text("collection handbook that could not be read: 1")


# People and what waits


async def test_messages_are_found_by_name_chat_time_and_words_and_say_who_released_them(desk, monkeypatch):
    room = await desk.room(2)
    await desk.configure(HOLD)
    lena = somebody("Lena Maß")
    await desk.ask(somebody("Lena Ott"), "about the Straße")
    held = await desk.ask(lena, "refund for the STRASSE sign", WAITS, room=2, mention=True)
    page = await desk.open("/waiting")
    await expect(page.locator(f"#held-{held}")).to_contain_text(f"Lena Maß in {room.label}")
    await button(page, f"Release message {held}").click()
    await desk.model.asked("STRASSE sign")
    await desk.room(2)

    monkeypatch.setattr("gateway.store.browsing.WORDS_WINDOW", 1)
    await page.get_by_role("link", name="Messages", exact=True).click()
    rows = page.locator("tbody tr")
    await type_in(page.get_by_label("Words"), "about straße")
    await expect(rows).to_have_text([re.compile("Lena Ott")])
    monkeypatch.undo()
    await desk.go(page, "/messages?user=lena")
    await page.get_by_role("link", name="Lena Maß").click()
    await type_in(page.get_by_label("Chat"), room.label.upper())
    await page.get_by_label("First day").fill(f"{now():%Y-%m-%d}")
    await expect(rows).to_have_text([re.compile(f"Lena Maß.*{room.label}.*released.*Released by admin", re.S)])
    await page.get_by_label("Last day").fill("2020-01-01")
    await expect(page.locator("#messages")).to_contain_text("No message matches")


async def test_no_row_moves_under_a_finger_and_a_button_acts_only_on_what_was_read(desk):
    await desk.configure(HOLD)
    long_key = "start " + "line\n" * 60 + "the very end"
    first = await desk.ask_for_approval(somebody("Mo"), "first")
    second = await desk.ask_for_approval(somebody("Ned"), "second", long_key * 4)
    said = await desk.slack.say(somebody("Oz"), "a small refund")
    await desk.slack.reply(said, WAITS)
    page = await desk.open("/waiting", PHONE)
    assert await page.locator(f"#call-{second} pre").evaluate("(text) => text.scrollHeight <= text.clientHeight")
    await desk.slack.edit(said, "a huge refund")
    await until(lambda: any(each.state == "held" and "huge" in each.envelope.render() for each in desk.world.records()))
    await page.locator("[aria-label^='Release message']").evaluate("(button) => button.click()")
    await expect(page.locator("[id^=held-]")).to_have_attribute("data-done", "Changed")
    assert not desk.model.saw("huge refund")

    place = "(row) => row.offsetTop"
    before = await page.locator(f"#call-{second}").evaluate(place)
    await desk.world.command("approvals", "deny", first)
    third = await desk.ask_for_approval(somebody("Pat"), "third")
    await refreshed(page)
    await expect(page.locator(f"#call-{first}")).to_have_attribute("data-done", "No longer waits")
    await expect(page.locator(f"#call-{first} button").first).to_be_disabled()
    assert await page.locator(f"#call-{second}").evaluate(place) == before
    await button(page, "Show the changes").click()
    await expect(page.locator("[id^=call-]")).to_have_count(2)
    await expect(page.locator(f"#call-{third}")).to_contain_text("for Pat in a DM on slack")


async def test_every_held_message_is_listed_and_a_pairing_is_named_shown_as_unsent_and_denied(desk):
    await desk.configure(HOLD)
    sender = somebody("Rae")
    for number in range(27):
        await desk.slack.say(sender, f"refund {number}")
    await until(lambda: len(desk.records_of(sender)) == 27)
    await desk.world.settled()
    before = desk.applied
    await desk.edit_file(desk.world.config_file.read_text().replace('allow = ["*"]', "allow = []"))
    await until(lambda: desk.applied > before)
    stranger = somebody("Sam Stranger")
    desk.slack.faults.append(Fault("refuse"))
    said = await desk.slack.say(stranger, "let me in")
    await until(lambda: desk.records_of(stranger))
    await desk.world.settled()

    page = await desk.open("/waiting")
    await expect(page.locator("[id^=held-] p bdi")).to_have_text([f"refund {number}" for number in range(27)])
    await page.get_by_role("button", name="Release message").first.click()
    await toast(page).to_contain_text("Its sender no longer has access")
    await expect(page.locator("[id^=pairing-]")).to_contain_text(re.compile("Sam Stranger.*could not be sent", re.S))
    await button(page, f"Deny {desk.key_of(stranger)}").click()
    await desk.slack.reply(said, "declined your request")


async def test_equal_schedules_are_told_apart_and_revoking_a_person_ends_all_their_work(desk):
    rooms = [await desk.room(number) for number in (0, 3)]
    await desk.configure(HOLD)
    tia = somebody("Tia")
    for number in (0, 3):
        desk.model.will_answer(Call("schedule", cron="0 9 * * 1", prompt="water the plants"), "Set.")
        await desk.ask(tia, "remind me", "Set.", room=number, mention=True)
    page = await desk.open("/schedules")
    await expect(page.locator("#schedules .item")).to_contain_text([f"for Tia in {each.label}" for each in rooms])
    await page.get_by_role("button", name="Cancel schedule").first.click()
    await until(lambda: any("has cancelled a schedule" in each.text for each in desk.slack.posts))

    code = await desk.ask_for_approval(tia, "update it", "never-run")
    await desk.ask(tia, "a refund", WAITS)
    await page.get_by_role("link", name="People").click()
    await type_in(page.get_by_label("Find a person"), "tia")
    await page.get_by_role("link", name="Tia", exact=True).click()
    await expect(page.locator("#standing")).to_contain_text(re.compile(r"May use the bot.*member.*\$0\.", re.S))
    await expect(page.locator("#open .item")).to_have_count(3)
    await button(page, "Revoke").click()
    await toast(page).to_contain_text("Open messages stopped: 2. Schedules cancelled: 1.")
    await expect(page.locator("#open")).to_contain_text("No message or schedule of theirs is open.")
    assert (await desk.world.store.run(lambda tx: tx.calls.by_code(code))).state == "cancelled"
    await desk.slack.say(tia, "hello again")
    await until(lambda: desk.records_of(tia)[-1].decision.gate == "access")
    await button(page, "Lift the revocation").click()
    await expect(page.locator("#standing")).to_contain_text("May use the bot")
    await button(page, "Forget").click()
    await toast(page).to_contain_text("They are forgotten.")
    await expect(page.locator("#people")).not_to_contain_text("Tia")
    assert not desk.records_of(tia)


# Trouble and evidence


async def test_the_first_screen_says_what_is_wrong_and_what_to_do(desk, monkeypatch):
    page = await desk.open()
    trouble = page.locator("#trouble")
    for status, fix in ((401, "does not accept the key"), (500, "Check the provider's status")):
        desk.model.default = Failure(status)
        await desk.slack.say(somebody("Uma"), "anybody there?")
        with anyio.fail_after(60):
            while f"(status {status})" not in await trouble.text_content():
                await page.wait_for_timeout(300)
                await page.reload()
        await expect(trouble).to_contain_text(fix)

    await desk.configure("[budgets.total]\nday = 0\n")
    vic = somebody("Vic")
    await desk.ask(vic, "hello", "budget")
    monkeypatch.setattr("gateway.agent.mcp.server.Server.problem", "the connection was lost")
    await page.reload()
    for words in ("daily budget of $0", "Raise day under [budgets.total]", "MCP server demo", "got no answer"):
        await expect(trouble).to_contain_text(words)
    await expect(page.locator("#tiles")).to_contain_text("failed")
    await page.get_by_role("link", name="Open: Messages of the last").click()
    await expect(page.locator("tr", has_text="Vic").locator(".chip")).to_have_text("failed")


async def test_an_escalation_stays_on_the_first_screen_until_somebody_has_seen_it(desk):
    await desk.configure('[agents.writer]\nnext = "reviewer"\n[agents.reviewer]\n')
    desk.model.will_answer(Call("handoff", to="", intent="escalate", artifact_type="note", summary="I cannot sign."))
    asked = await desk.ask(somebody("Wes"), "sign this", "needs a person")
    page = await desk.open()
    await expect(page.get_by_role("link", name="Open: The agent writer needs a person")).to_have_attribute(
        "href", f"/admin/messages/{asked}"
    )
    await page.get_by_role("button", name="Seen: The agent writer").click()
    await toast(page).to_have_text("Marked as seen.")
    await page.reload()
    await expect(page.locator("#trouble")).not_to_contain_text("needs a person")


async def test_the_privacy_page_and_the_export_show_what_was_hidden_released_and_approved(desk):
    xia = somebody("Xia")
    await desk.configure(f'[roles.approver]\nusers = ["{desk.key_of(xia)}"]\n')
    await desk.ask(xia, '=HYPERLINK("x");@SUM(1) DE89370400440532013000')
    code = await desk.ask_for_approval(xia, "pay DE89370400440532013000", "[IBAN_CODE_1]")
    await desk.ask(xia, f"!approve {code}", "Result")
    page = await desk.open("/activity")
    await expect(page.locator("tbody tr").first).to_contain_text(re.compile("Xia.*Approved a call.*chat", re.S))
    await page.get_by_role("link", name="Privacy").click()
    await expect(page.locator("#by-type li", has_text="IBAN code").locator("b")).to_have_text("3")
    await expect(page.locator("#by-source")).to_contain_text(re.compile("Tools' results"))
    await expect(page.locator("#by-chat")).to_contain_text("DM with Xia")
    await expect(page.locator("#releases .item").first).to_contain_text(
        "mcp__demo__update got [IBAN_CODE_1] Approved by Xia"
    )

    files = []
    for name in ("Export as CSV", "As JSON Lines"):
        async with page.expect_download() as download:
            await button(page, name).click()
        files.append(await anyio.Path(await (await download.value).path()).read_text("utf-8-sig"))
    rows = list(csv.DictReader(io.StringIO(files[0])))
    entries = [json.loads(line) for line in files[1].splitlines()]
    assert len(entries) == len(rows) + 1  # the second export is on record itself
    assert {each["kind"] for each in rows} >= {"verdict", "reply", "tool_call", "approval", "sign_in", "configuration"}
    assert "'=HYPERLINK(\"x\");'@SUM(1) [IBAN_CODE_1]" in [each["text"] for each in rows]
    assert '=HYPERLINK("x");@SUM(1) [IBAN_CODE_1]' in [each["text"] for each in entries]
    approval = [each for each in entries if each["kind"] == "approval"][-1]
    assert (approval["actor"], approval["released"]) == (desk.key_of(xia), "[IBAN_CODE_1]")
    assert not any(secret in each for each in files for secret in ("0532013000", "Xia"))


# Signing in, and every page


async def signed_in_as(desk, sub):
    context = await new_context(desk.browser)
    # The provider's page asks another site for its style sheet, which no test may fetch.
    await context.route(re.compile(r"^https://"), lambda route: route.abort())
    page = await desk.open("/waiting", context=context)
    await page.get_by_role("link", name="Sign in with your work account").click()
    await page.locator(f"button[value={sub}]").click()
    await page.wait_for_url(f"{desk.world.url}/**")
    return page


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the provider uses older parts of Authlib
async def test_the_provider_gives_each_person_their_role_and_every_route_checks_it(desk):
    code = await desk.ask_for_approval(somebody("Yan"), "mail yan@example.net", "[EMAIL_ADDRESS_1]")
    page = await signed_in_as(desk, "pretender")
    await expect(page.get_by_role("alert")).to_contain_text("ada@example.com (pretender) has no role here")
    await page.goto(f"{desk.world.url}/signin/callback?code=stolen&state=guessed")
    await expect(page.get_by_role("alert")).to_contain_text("mismatching_state")
    await page.context.close()

    deciding = re.compile(r"/admin/(alerts|calls|deliveries)/|/release$|/discard$")
    for sub, role in (("aud", "Auditor"), ("otto", "Approver")):
        page = await signed_in_as(desk, sub)
        await expect(page.locator(".who")).to_contain_text(role)
        assert ("yan@example.net" in await page.content()) == (role == "Approver")
        assert await page.locator("main button").count() == (2 if role == "Approver" else 0)
        headers = {"X-CSRF-Token": await page.locator("meta[name=csrf-token]").get_attribute("content")}
        for method, path in guarded_routes(desk.world):
            if not path.startswith("/api/"):
                reads = method == "GET" and path.startswith("/admin") and not path.startswith("/admin/rules/")
                decides = role == "Approver" and deciding.search(path)
                status = (await page.request.fetch(desk.world.url + path, method=method, headers=headers)).status
                assert (status != 403, status < 500) == (bool(reads or decides), True), (role, path)
        if role == "Approver":
            await button(page, f"Deny call {code}").click()
            await toast(page).to_contain_text("Denied by otto@example.com")
        await page.context.close()

    page = await signed_in_as(desk, "ada")
    await page.get_by_role("link", name="Chat page").click()
    await expect(page.get_by_text("See what the model gets to read")).to_be_visible()
    await type_in(page.get_by_role("textbox", name="Message"), "from the provider")
    await page.keyboard.press("Enter")
    assert "ada@example.com" not in (await desk.model.asked("from the provider")).everything
    await page.context.close()


async def test_every_page_fits_both_widths_shows_text_as_text_and_passes_axe(desk):
    room = await desk.room(0)
    await desk.configure(HOLD)
    zed = somebody(MARKUP)
    await desk.ask_for_approval(zed, f"update {MARKUP} zed@example.net", MARKUP)
    held = await desk.ask(zed, f"refund {MARKUP} zed@example.net", WAITS, room=0, mention=True)
    page = await desk.open()
    paths = await page.locator(".side nav a:not(.apart)").evaluate_all("all => all.map(each => each.pathname.slice(6))")
    paths += ["/rules/form", "/rules/text", f"/messages/{held}", f"/messages/{held - 1}"]
    paths += [f"/people/show?id={desk.key_of(zed)}", f"/chats/show?id={room.key}"]
    serious = []
    for number, path in enumerate(paths):
        await desk.go(page, path)
        for size in (DESKTOP, PHONE) if number % 2 else (PHONE, DESKTOP):
            await page.set_viewport_size(size)
            assert await page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, size["width"]], (
                path
            )
        assert await page.locator("main :is(img, u)").count() == 0
        found = (await Axe().run(page)).response["violations"]  # at each width in turn, since it is slow
        serious += [
            (path, each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
        ]
    assert not serious
