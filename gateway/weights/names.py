"""A BERT model that marks people's names, from its published weights."""

from pathlib import Path

from gateway.weights.cache import model_folder


def names_folder(name: str) -> Path:
    """`name` is the hub name or folder of a BERT token classifier that has a PER or PERSON label."""
    return model_folder(name, _convert, kind="names")


def _convert(source: Path, target: Path) -> None:
    import numpy as np

    from gateway.weights.checkpoint import Checkpoint
    from gateway.weights.encoder import encoder_spec

    model = Checkpoint(source)
    config = model.config
    person = [int(index) for index, label in config["id2label"].items() if label.upper().endswith(("PER", "PERSON"))]
    if (config["model_type"], config["hidden_act"]) != ("bert", "gelu") or not person:
        raise ValueError("not a BERT model that labels people")

    spec = encoder_spec(model, "bert.")
    spec.config.unk_token = "[UNK]"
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
