"""Settings and exports as programs save them."""

import pytest

from tests.gates.redaction.marked import check, lines

FILES = r"""
    [database]⏎user = amy⏎password = «Walrus-tusk»⏎port = 5432
    [client]⏎db_password = «walrus»  # changed in May
    [client]⏎password = none⏎use_password = true
    def connect(given):⏎    password = given
    user = amy⏎password = given
    <login><password>«Walrus-tusk»</password></login>
    <wsse:Password>«walrus»</wsse:Password>
    <password>required</password> <td id=password>Forgot</td>
    {"customer_name": "\u001b[32m«Oliver Brandt»\u001b[0m"}
    Ordered⇥Date of birth⇥Team⏎2026-01-15⇥«1980-04-13»⇥Red
    Date of birth,Ordered,Team⏎,2026-01-15,Red⏎«1980-04-13»,2026-01-16,Blue
    Ordered,Date of birth⏎2026-01-15,«1980-04-13»
    Name,Team⏎«Anna Schmidt»,Red⏎«김 민준»,Red⏎«남궁 민준»,Blue
"""


@pytest.mark.parametrize("case", lines(FILES))
def test_what_is_private_in_a_file_and_nothing_else_is_found(case):
    check(case)
