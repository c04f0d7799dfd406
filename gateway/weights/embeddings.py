"""A Sentence Transformers model that embeds text for search, from its published weights."""

import json
from pathlib import Path

from gateway.weights.cache import model_folder

POOLING_FILE = "pooling.json"


def embeddings_folder(name: str) -> Path:
    """`name` is the hub name or folder of a BERT or XLM-RoBERTa model in the layout of Sentence Transformers."""
    return model_folder(name, _convert, kind="search")


def _convert(source: Path, target: Path) -> None:
    from gateway.weights.checkpoint import Checkpoint
    from gateway.weights.encoder import encoder_spec

    model = Checkpoint(source)
    spec = encoder_spec(model)
    tokenizer = model.json("tokenizer.json")["model"]
    spec.config.unk_token = tokenizer.get("unk_token") or tokenizer["vocab"][tokenizer["unk_id"]][0]
    model.save(spec, target, quantization="int8")
    pooling = {
        "first_token": model.json("1_Pooling/config.json")["pooling_mode_cls_token"],
        "max_tokens": model.json("sentence_bert_config.json")["max_seq_length"],
    }
    (target / POOLING_FILE).write_text(json.dumps(pooling))
