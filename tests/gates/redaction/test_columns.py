"""A heading says what its whole column holds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.gates.redaction.marked import PEOPLE, check, lines

TABLES = r"""
    name,ssn,phone⏎Amy,«536228726»,⏎   ⏎Bo,,«4155550122»
    name;phone⏎Amy;«4155550121»⏎⏎North office⏎-----⏎Bo;«4155550122»
    Staff list, 2026⏎⏎name,kind,phone,notes⏎Amy,mobile⏎Bo,desk,«4155550122»⏎⏎Sales team, north⏎Cy,,«4155550123»
    name,kind,phone⏎⏎Amy,mobile,⏎⏎Bo,mobile,n/a⏎⏎Cy,mobile,«4155550123»
    | name | ssn | phone |⏎| --- | --- | --- |⏎| Amy \| Sales |  | «4155550121» |⏎|  |  |  |⏎|  | «536228727» |  |
    | **Phone** | Notes: |⏎| --- | --- |⏎| «4155550121»; «4155550122» (home) | order 4155550123 |
    "Surname; first name",Telefonnummer⏎"Lee; Amy",«23456789»
    Name;Tel.;Handy⏎Amy;«23456789»;«34567890»
    ssn,phone⏎«536228726.0»,«4.155550121E+09»⏎"«536,228,727»",«4155550122.0»
    id,password,note⏎aB3dE5gH9,«Xk7#pQ29z»,fine
    氏名,電話番号⏎山田,«23456789»
    phone⏎«4155550121»⏎ ⏎n/a⏎""⏎«4155550122»
    user,password,Created (UTC+8),Notes:⏎amy,«swordfish»,,⏎ ⏎bo,«password1»⏎cy,«correct horse battery»,,⏎di,not set,,
    Benutzer;Kennwort⏎amy;«sonnenblume»⏎⏎Thanks; everyone
    ⇥user⇥password⏎0⇥amy⇥«swordfish»
    user,password⏎amy,«swordfish»⏎⏎Best regards, Amelia
    name,phone⏎Amy,«4155550121»⏎⏎item,count,price⏎nails,4155550122,5
    name,phone⏎Amy,«4155550121»⏎id,name,ssn⏎4155550122,Bo,«536228727»
    user,password⏎amy,«swordfish»⏎⏎phone,name⏎«4155550121»,Amelia
    | user | password |⏎|---|---|⏎| a | «swordfish» |⏎⏎| key | use |⏎|---|---|⏎| token | required |⏎| name | text |
    | Staff |  |⏎| --- | --- |⏎| name | ssn |⏎| Amy | «536228726» |
    | case | first token |⏎| --- | --- |⏎| chat | 1.01 s |
"""


@pytest.mark.parametrize("case", lines(TABLES))
def test_a_heading_covers_its_whole_table_and_no_other(case):
    check(case, besides=PEOPLE)


@given(
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    rows=st.lists(
        st.sampled_from(["", " ", "\t", "\xa0", ",,", "Team B", "# left in May", "===", "Amy,,", "Bo,«536228727»,"])
    ),
)
def test_nothing_between_the_rows_ends_a_table(delimiter, line_end, rows):
    table = line_end.join(["name,ssn,phone", *rows, "Cy,«536228728»,«4155550123»"])
    check(table.replace(",", delimiter), besides=PEOPLE)
