import pytest

from adapters.files.tables.formulas import without_formulas


@pytest.mark.parametrize("keep_numbers", [False, True])
@pytest.mark.parametrize(
    "guarded",
    [
        "'=A1",
        "' @SUM(A1)",
        "'＝A1",
        "'\"+A1",
        "'\tanything",
        "'-1+A1",
        "'+(1;A1)",
        "a;'-1+A1;' =B1",
        "a\t'=A1\n' +cmd|x\r'-2 SUM(A1)",
        "Steps:\n- one\n- two",
        "1 + 1 = 2, jo@example.com",
        "",
    ],
)
def test_an_apostrophe_goes_wherever_a_formula_could_start(guarded, keep_numbers):
    assert without_formulas(guarded.replace("'", ""), keep_numbers=keep_numbers) == guarded


@pytest.mark.parametrize("guarded", ["'-3.5", "'-", "'+1 (415) 555-0100", "Amy;' +1 415 555 0100;'-2"])
def test_numbers_are_kept_only_on_request(guarded):
    text = guarded.replace("'", "")
    assert (without_formulas(text), without_formulas(text, keep_numbers=True)) == (guarded, text)
