"""Whisper, from OpenAI's published weights."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gateway.weights.cache import model_folder

if TYPE_CHECKING:
    from gateway.weights.checkpoint import Checkpoint

SIZE = re.compile(r"(tiny|base|small|medium)(\.en)?|large(-v2|-v3|-v3-turbo)?")


def whisper_folder(name: str) -> Path:
    """`name` is a size such as "base", a hub name or a folder."""
    return model_folder(whisper_name(name), _convert, kind="speech")


def whisper_name(name: str) -> str:
    return f"openai/whisper-{name.lower()}" if SIZE.fullmatch(name.lower()) else name


def _convert(source: Path, target: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    from gateway.weights.checkpoint import Checkpoint

    model = Checkpoint(source)
    shape = ("encoder_layers", "encoder_attention_heads", "decoder_layers", "decoder_attention_heads")
    spec = WhisperSpec(*(model.config[key] for key in shape))
    model.linear(spec.encoder.conv1, "model.encoder.conv1")
    model.linear(spec.encoder.conv2, "model.encoder.conv2")
    _fill(model, spec.encoder, "model.encoder")
    _fill(model, spec.decoder, "model.decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = model["model.decoder.embed_tokens.weight"]

    generation = model.json("generation_config.json")
    spec.config.suppress_ids = generation.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    # Half precision suits a GPU as it is, and is made int8 on loading for a CPU.
    model.save(spec, target, quantization="float16", keep=("preprocessor_config.json",))


def _fill(model: "Checkpoint", stack: Any, prefix: str) -> None:
    stack.position_encodings.encodings = model[f"{prefix}.embed_positions.weight"]
    model.norm(stack.layer_norm, f"{prefix}.layer_norm")
    for number, layer in enumerate(stack.layer):
        at = f"{prefix}.layers.{number}"
        model.norm(layer.self_attention.layer_norm, f"{at}.self_attn_layer_norm")
        model.linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        model.linear(layer.self_attention.linear[1], f"{at}.self_attn.out_proj")
        if hasattr(layer, "attention"):
            model.norm(layer.attention.layer_norm, f"{at}.encoder_attn_layer_norm")
            for linear, parts in zip(layer.attention.linear, (["q"], ["k", "v"], ["out"]), strict=True):
                model.linear(linear, *(f"{at}.encoder_attn.{part}_proj" for part in parts))
        model.norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
        model.linear(layer.ffn.linear_0, f"{at}.fc1")
        model.linear(layer.ffn.linear_1, f"{at}.fc2")
