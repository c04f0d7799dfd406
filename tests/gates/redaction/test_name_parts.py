"""One person is one placeholder."""

import pytest

from tests.gates.building import pipeline, read, screen


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        (
            "Anna rang. Customer Anna Schmidt is Ms Schmidt to us.",
            "[PERSON_FIRST_NAME_1] rang. Customer [PERSON_1] is Ms [PERSON_LAST_NAME_1] to us.",
        ),
        (
            "收件人：王小明。小明说王先生不在，王国很远",
            "收件人：[PERSON_1]。[PERSON_FIRST_NAME_1]说[PERSON_LAST_NAME_1]先生不在，王国很远",
        ),
        ("Ms Anna Schmidt, see www.anna-art.example", "Ms [PERSON_1], see www.anna-art.example"),
        ("Mr Mark Price: mark the price, Mr Price", "Mr [PERSON_1]: mark the price, Mr [PERSON_LAST_NAME_1]"),
        ("Ms Anna Schmidt met Anna Meier and Peter Schmidt", "Ms [PERSON_1] met [PERSON_2] and [PERSON_3]"),
        ("Ms Anna Schmidt, Ms Anna Meier: which Anna?", "Ms [PERSON_1], Ms [PERSON_2]: which [PERSON_3]?"),
    ],
    ids=ascii,
)
def test_the_forms_of_a_name_share_its_number(text, hidden):
    assert read(screen(pipeline(), text)) == hidden
