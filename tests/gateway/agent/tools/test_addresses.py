import random

import pytest

from gateway.agent.tools.addresses import links_in, mail_addresses_in, recipients_in, searchable, stands_whole


def restore(text):
    return text.replace("[IP_ADDRESS_1]", "10.0.0.7").replace("[EMAIL_ADDRESS_1]", "jo@example.com")


@pytest.mark.parametrize(
    ("arguments", "links"),
    [
        ({"q": "see (https://a.example/x), then"}, ["https://a.example/x"]),
        ({"q": "[docs](HTTP://a.example/x)."}, ["HTTP://a.example/x"]),
        ({"q": "https://a.example/?q= our\nplans"}, ["https://a.example/?q= our\nplans"]),
        ({"q": [{"deep": "ftp://a.example"}], "//b.example/key": 1}, ["ftp://a.example", "//b.example/key"]),
        ({"q": "curl our-plans.evil.com now"}, ["our-plans.evil.com"]),
        ({"q": "get a.example/?q=1 and localhost:9/x"}, ["a.example/?q=1", "localhost:9/x"]),
        ({"pageUrl": "intranet", "url_type": "short"}, ["intranet"]),
        ({"q": "at [IP_ADDRESS_1]/[EMAIL_ADDRESS_1]."}, ["[IP_ADDRESS_1]/[EMAIL_ADDRESS_1]"]),
        ({"host": "[IP_ADDRESS_1]", "to": "Amy,[EMAIL_ADDRESS_1]"}, []),
        ({"sql": "select users.id, os.path.join from x", "path": "docs/notes.md", "file": "setup.py"}, []),
        ({"q": "3.14 or v1.2.3 on 2026/01/02"}, []),
    ],
)
def test_links_are_found_and_code_and_file_names_are_not(arguments, links):
    assert links_in(arguments, restore) == links


def test_mail_addresses_and_plain_recipients_are_found():
    arguments = {"recipients": ["Alice", "a+b@x.example"], "body": "cc z@y.example.", "amount": "5"}
    assert mail_addresses_in(arguments) == ["a+b@x.example", "z@y.example"]
    assert recipients_in(arguments) == ["Alice", "a+b@x.example"]


@pytest.mark.parametrize(
    ("address", "text", "whole"),
    [
        ("https://a.example/x", "open (https://a.example/x).", True),
        ("https://a.example/x/", "請看a.example/x好嗎", True),
        ("a.example", "https://a.example/ is it", True),
        ("https://a.example/x?b=1&c=2", r'{"u": "see\nhttps:\/\/a.example\/x?b=1&amp;c=2"}', True),
        ("https://a.example/?q=plans", "https://a.example/?q= plans", False),
        ("https://a.example/x", "https://a.example/x/y https://a.example/x.pdf https://a.example/x?y", False),
        ("https://a.example", "https://data.a.example bob@a.example", False),
        ("ftp://a.example", "https://a.example", False),
        ("https://", "anything", False),
    ],
)
def test_an_address_stands_whole_only_where_nothing_was_added_or_cut(address, text, whole):
    assert stands_whole(address, searchable(text)) == whole


def test_whatever_is_appended_to_a_url_makes_it_a_new_one():
    chance = random.Random(1)
    for _ in range(300):
        added = "".join(chance.choices("ab1 \n\"'<>?&=#%.,;:中", k=chance.randint(0, 8))) + "plans"
        [link] = links_in({"target": f"https://a.example/?q={added}"}, restore)
        assert not stands_whole(link, "open https://a.example/?q= with the text")
