"""A small chat model of the Llama architecture, such as SmolLM2."""

from pathlib import Path

from gateway.weights.cache import model_folder


def chat_folder(name: str) -> Path:
    """`name` is a hub name or a folder."""
    return model_folder(name, _convert, kind="chat")


def _convert(source: Path, target: Path) -> None:
    from ctranslate2.specs import Activation, TransformerDecoderModelSpec

    from gateway.weights.checkpoint import Checkpoint

    model = Checkpoint(source)
    config = model.config
    tokens = model.json("tokenizer_config.json")
    if config["model_type"] != "llama" or config.get("rope_scaling") or not tokens.get("chat_template"):
        raise ValueError("not a plain Llama with a chat template")
    spec = TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        num_heads_kv=config["num_key_value_heads"],
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=config["rope_theta"],
    )
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    for role in ("bos_token", "eos_token", "unk_token"):
        setattr(spec.config, role, tokens[role] or "")

    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.embeddings.weight = model["model.embed_tokens.weight"]
    decoder.projection.weight = model["lm_head.weight" if "lm_head.weight" in model else "model.embed_tokens.weight"]
    model.norm(decoder.layer_norm, "model.norm")
    for number, layer in enumerate(decoder.layer):
        at = f"model.layers.{number}"
        model.norm(layer.self_attention.layer_norm, f"{at}.input_layernorm")
        model.linear(layer.self_attention.linear[0], *(f"{at}.self_attn.{part}_proj" for part in "qkv"))
        model.linear(layer.self_attention.linear[1], f"{at}.self_attn.o_proj")
        model.norm(layer.ffn.layer_norm, f"{at}.post_attention_layernorm")
        model.linear(layer.ffn.linear_0, f"{at}.mlp.gate_proj")
        model.linear(layer.ffn.linear_0_noact, f"{at}.mlp.up_proj")
        model.linear(layer.ffn.linear_1, f"{at}.mlp.down_proj")
    model.save(spec, target, quantization="int8_float32", keep=("tokenizer_config.json",))
