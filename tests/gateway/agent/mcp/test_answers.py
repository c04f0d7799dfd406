import pytest

from gateway.agent.mcp.answers import text_of


def texts(*each):
    return [{"type": "text", "text": text} for text in each]


@pytest.mark.parametrize(
    ("content", "structured", "read"),
    [
        (texts("a", "b"), None, "a\nb"),
        ([], {"city": "臺北"}, '{"city": "臺北"}'),
        (texts('{\n "a": 1, "b": 2}'), {"b": 2, "a": 1}, '{\n "a": 1, "b": 2}'),
        (texts("plain"), {"result": "plain"}, "plain"),
        (texts("7"), {"result": 7}, "7"),
        (texts("7"), {"result": "7"}, "7"),
        (texts('{"a": 1}', '{"a": 2}'), {"result": [{"a": 1}, {"a": 2}]}, '{"a": 1}\n{"a": 2}'),
        (texts("Found one."), {"id": 4}, 'Found one.\n{"id": 4}'),
        ([{"type": "image", "data": "AAAAAA==", "mimeType": "image/png"}], None, "[image/png, 4 bytes]"),
        ([{"type": "resource", "resource": {"uri": "a:b", "blob": "AAAA"}}], None, "[binary data, 3 bytes]"),
        ([{"type": "resource", "resource": {"uri": "a:b", "text": "inside"}}], None, "inside"),
        ([{"type": "resource_link", "uri": "a:b", "name": "B"}], None, "[link to a resource: a:b, B]"),
        ([{"type": "hologram"}, *texts("rest")], None, "[content of an unknown kind, not shown]\nrest"),
        ("bare", None, "bare"),
    ],
)
def test_a_result_is_read_once(content, structured, read):
    assert text_of({"content": content, "structuredContent": structured}) == read
