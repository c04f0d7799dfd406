"""A BERT or RoBERTa encoder in CTranslate2's form, for the models that find names and that embed text."""

from typing import Any

from ctranslate2.specs import TransformerEncoderModelSpec, TransformerEncoderSpec
from ctranslate2.specs.common_spec import Activation

from gateway.weights.checkpoint import Checkpoint


def encoder_spec(model: Checkpoint, prefix: str = "") -> Any:
    """Without its vocabulary. `prefix` is what the names of the encoder's weights start with, such as "bert."."""
    config = model.config
    if config["model_type"] not in ("bert", "roberta", "xlm-roberta") or config["hidden_act"] != "gelu":
        raise ValueError("not a BERT or RoBERTa model")
    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = model[f"{prefix}embeddings.word_embeddings.weight"]
    # RoBERTa counts positions from after the padding token's id.
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    positions = model[f"{prefix}embeddings.position_embeddings.weight"][first_position:]
    # Every token is of the first type, so that embedding is a constant, and can be added to the positions.
    encoder.position_encodings.encodings = positions + model[f"{prefix}embeddings.token_type_embeddings.weight"][0]
    model.norm(encoder.layernorm_embedding, f"{prefix}embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at = f"{prefix}encoder.layer.{number}"
        model.linear(
            layer.self_attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        model.linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        model.norm(layer.self_attention.layer_norm, f"{at}.attention.output.LayerNorm")
        model.linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        model.linear(layer.ffn.linear_1, f"{at}.output.dense")
        model.norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")
    spec = TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec
