"""Checks Slack's manifests, and every kind of request to Discord, LINE and Twilio, against the published schemas.

    python -m benchmarks.platform_schemas SLACK DISCORD LINE TWILIO

The arguments are checkouts of slackapi/manifest-schema, discord/discord-api-spec, line/line-openapi and
twilio/twilio-oai. The requests are those that the adapters make while some of the tests run. The fakes' answers are
checked too, since an adapter could rely on a field that only its fake has. The status is 1 if anything differs, or if
a kind of request was not seen.
"""

import argparse
import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
import yaml

from adapters.slack.manifests import WITH_AGENT_VIEW, without_agent_view
from benchmarks.platform_schemas.openapi import Description
from benchmarks.platform_schemas.recording import Recorder

TESTS = [
    "tests/adapters/discord",
    "tests/adapters/line",
    "tests/adapters/sms",
    "tests/adapters/test_buttons.py",
    "tests/adapters/test_contract.py",
    "tests/adapters/test_replies.py",
    "tests/gateway/agent/tools/test_chats.py",
    "tests/gateway/agent/tools/test_files.py",
    "tests/gateway/agent/tools/test_send_message.py",
    "tests/gateway/outbound/test_speech.py",
    "tests/gateway/setup/test_doctor.py",
]
CHOSEN = "discord or line or sms or an_endpoint_gets_no_real_value or a_correct_set_up"
KINDS = {
    "discord": """
        get_my_user get_my_application get_bot_gateway list_application_commands create_application_command
        create_interaction_response update_original_webhook_message execute_webhook create_dm list_my_guilds get_guild
        list_guild_channels get_guild_member get_active_guild_threads list_public_archived_threads get_thread_member
        get_channel trigger_typing_indicator list_messages get_message update_message delete_message
        create_thread_from_message create_message create_message+buttons create_message+file create_message+voice
        create_message+reply create_message+mention
    """,
    "line": """
        getBotInfo getWebhookEndpoint getProfile getGroupMemberProfile getRoomMemberProfile getMessageContent
        showLoadingAnimation replyMessage pushMessage pushMessage+buttons
    """,
    "sms": "FetchAccount ListIncomingPhoneNumber ListMessage CreateMessage CreateMessage+callback ListMedia FetchMedia",
}
VARIANTS = {
    "custom_id": "buttons",
    "postback": "buttons",
    "files[0]": "file",
    "waveform": "voice",
    "message_reference": "reply",
    "users": "mention",
    "StatusCallback": "callback",
}
"""What a body holds, if it is one of a request's special forms."""
NOT_THE_API = ("/gateway", "/attachments/", "/cdn/")


def manifests_are_valid(checkout):
    schema = json.loads((checkout / "schemas/manifest.schema.1.0.0.json").read_text())
    errors = [
        f"  {error.json_path}: {error.message}"
        for manifest in (WITH_AGENT_VIEW, without_agent_view())
        for error in jsonschema.Draft7Validator(schema).iter_errors(json.loads(manifest))
    ]
    print(f"slack: 2 manifests, {len(errors)} differences", *errors, sep="\n")
    return not errors


def calls_are_valid(platform, description, calls):
    errors = Counter()
    seen = set()
    for call in calls:
        if "/Media/" in call.path:  # Twilio describes only the metadata, whose address has ".json" after the file's
            call = replace(call, path=f"{call.path}.json", answer=None)
        if (found := description.operation(call)) is None:
            errors[f"{call.method} {call.path}: there is no such operation"] += 1
            continue
        operation, in_path = found
        name = operation["operationId"]
        body = json.dumps(call.body)
        seen |= {name, *(f"{name}+{variant}" for word, variant in VARIANTS.items() if f'"{word}"' in body)}
        differences = {
            *description.request_errors(call, operation, in_path),
            *description.answer_errors(call, operation),
        }
        errors.update(f"{name}: {each}" for each in differences)
    kinds = set(KINDS[platform].split())
    print(f"{platform}: {len(calls):,} requests, {len(kinds & seen)} of {len(kinds)} kinds, {len(errors)} differences")
    for error, count in sorted(errors.items()):
        print(f"  {error} ({count} times)")
    for kind in sorted(kinds - seen):
        print(f"  no test made a request of the kind {kind}")
    return not errors and kinds <= seen


def main(options):
    descriptions = {
        "discord": Description(json.loads((options.discord / "specs/openapi.json").read_text()), "/api/v10"),
        "line": Description(yaml.safe_load((options.line / "messaging-api.yml").read_text())),
        "sms": Description(json.loads((options.twilio / "spec/json/twilio_api_v2010.json").read_text())),
    }
    results = [manifests_are_valid(options.slack)]
    recorder = Recorder()
    imported_early = "ignore::pytest.PytestAssertRewriteWarning"  # the fakes have imported AnyIO, which is a plugin too
    results.append(pytest.main(["-q", "-W", imported_early, "-k", CHOSEN, *TESTS], plugins=[recorder]) == 0)
    for platform, description in descriptions.items():
        calls = [each for each in recorder.calls if each.platform == platform and not each.path.startswith(NOT_THE_API)]
        results.append(calls_are_valid(platform, description, calls))
    return int(not all(results))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for checkout in ("slack", "discord", "line", "twilio"):
        parser.add_argument(checkout, type=Path)
    sys.exit(main(parser.parse_args()))
