"""A BERT model that marks people's names, from its published weights."""

from pathlib import Path

from gateway.weights.cache import model_folder


def names_folder(name: str) -> Path:
    """`name` is the hub name or folder of a BERT token classifier that has a PER or PERSON label."""
    return model_folder(name, _convert, kind="names")


def _convert(source: Path, target: Path) -> None:
    import numpy as np
    from ctranslate2.specs import TransformerEncoderModelSpec, TransformerEncoderSpec
    from ctranslate2.specs.common_spec import Activation

    from gateway.weights.checkpoint import Checkpoint

    model = Checkpoint(source)
    config = model.config
    person = [int(index) for index, label in config["id2label"].items() if label.upper().endswith(("PER", "PERSON"))]
    if (config["model_type"], config["hidden_act"]) != ("bert", "gelu") or not person:
        raise ValueError("not a BERT model that labels people")

    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = model["bert.embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that embedding is a constant, and can be added to the positions.
    first_type = model["bert.embeddings.token_type_embeddings.weight"][0]
    encoder.position_encodings.encodings = model["bert.embeddings.position_embeddings.weight"] + first_type
    model.norm(encoder.layernorm_embedding, "bert.embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at = f"bert.encoder.layer.{number}"
        model.linear(
            layer.self_attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        model.linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        model.norm(layer.self_attention.layer_norm, f"{at}.attention.output.LayerNorm")
        model.linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        model.linear(layer.ffn.linear_1, f"{at}.output.dense")
        model.norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")

    spec = TransformerEncoderModelSpec(encoder)
    spec.config.unk_token = "[UNK]"
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.register_vocabulary(
        _save_tokenizer(source, target, model.json("tokenizer_config.json").get("do_lower_case", True))
    )
    spec.validate()
    spec.optimize("int8")
    spec.save(str(target))
    # CTranslate2 has no classifier for tokens; the recognizer applies this one.
    np.savez(target / "classifier.npz", weight=model["classifier.weight"], bias=model["classifier.bias"], person=person)


def _save_tokenizer(source: Path, target: Path, lowercase: bool) -> list[str]:
    """Built from vocab.txt, which every BERT model has, unlike tokenizer.json. Returns the vocabulary."""
    from tokenizers import BertWordPieceTokenizer

    tokens = (source / "vocab.txt").read_text(encoding="utf-8").removesuffix("\n").split("\n")
    vocabulary = {token: index for index, token in enumerate(tokens)}
    BertWordPieceTokenizer(vocabulary, lowercase=lowercase).save(str(target / "tokenizer.json"))
    return tokens
