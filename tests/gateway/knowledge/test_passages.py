import random

from gates.redaction.finding import Finding
from gateway.knowledge.passages import LONGEST, cut

PIECES = ["# Title\n", "## Part\n", "\n", "word ", "One. ", "句子。", "x" * 400, "```\n", "| a | b |\n", "|---|---|\n"]


def words(text, span):
    return text[span.start : span.stop]


def test_a_passage_knows_its_headings_and_a_comment_in_code_is_none():
    text = "# Leave\n\n## Sick\n\nCall in.\n\n```\n# no heading\n```\n\n## Parental\n\nSixteen weeks.\n"
    places = [[words(text, each) for each in passage.headings] for passage in cut(text, ())]
    assert places == [["Leave", "Sick"], ["Leave", "Parental"]]


def test_each_piece_of_a_long_table_has_its_header_and_what_follows_has_none():
    header = "| name | pin |\n| --- | --- |\n"
    text = "Intro.\n\n" + header + "| somebody | 1234 |\n" * 200 + "\n" + "Some more words. " * 200
    later = cut(text, ())[1:]
    assert {words(text, each.table_header) for each in later if words(text, each.body).startswith("|")} == {header}
    assert not later[-1].table_header


def test_passages_make_up_the_whole_text_and_none_ends_within_a_value():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 80)))
        edges = sorted(chance.sample(range(len(text) + 1), min(6, len(text) // 2 * 2)))
        findings = [
            Finding(type="SECRET", start=start, end=end, value="", treatment="hide")
            for start, end in zip(edges[::2], edges[1::2], strict=True)
        ]
        bodies = [each.body for each in cut(text, findings)]
        assert "".join(words(text, each) for each in bodies) == text
        assert not any(found.start < body.stop < found.end for body in bodies for found in findings)
        assert all(len(each.body) <= LONGEST for each in cut(text, ()))
