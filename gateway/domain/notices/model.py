"""Why the model gave no answer. Each is a sentence that other notices hold as their `cause`."""

from gateway.domain.notices.catalogue import sentence

NOT_RESPONDING = sentence("model.not_responding", "The model is not responding.")
WRONG_KEY = sentence("model.wrong_key", "The model's provider does not accept my key, which an admin must check.")
NO_CREDIT = sentence("model.no_credit", "The account with the model's provider is out of credit.")
UNKNOWN_MODEL = sentence(
    "model.unknown_model", "The provider does not know the configured model, which an admin must check."
)
TOO_LONG = sentence("model.too_long", "It is too long for the model. Please send less at a time.")
REFUSED = sentence("model.refused", "The model's provider refused it.")
REJECTED = sentence("model.rejected", "The model's provider rejected the request.")
OUTPUT_LIMIT = sentence("model.output_limit", "The model used up its output limit before it had written an answer.")
UNUSABLE = sentence("model.unusable", "The model gave no usable answer.")
INTERNAL_ERROR = sentence("model.internal_error", "Something went wrong on my side.")
