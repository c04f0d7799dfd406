from gateway.web.console.frame import type_in_words


def test_a_type_is_labelled_in_words_with_its_abbreviations_in_capitals():
    labels = ["Email address", "US SSN", "IBAN code", "Tax ID", "DE tax number", "API key"]
    assert [type_in_words(each.upper().replace(" ", "_")) for each in labels] == labels
