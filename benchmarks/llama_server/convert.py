"""Converts ibm-granite/granite-4.0-350m, a small model that calls tools, to GGUF. It needs `pip install gguf`.

    python -m benchmarks.llama_server.convert MODEL.gguf

llama.cpp's own converter takes any model, but needs PyTorch and Transformers.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches NumPy the bfloat16 in which the weights are stored
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

MODEL = "ibm-granite/granite-4.0-350m"
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer, config, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    added = {
        each["content"]: gguf.TokenType.CONTROL if each["special"] else gguf.TokenType.USER_DEFINED
        for each in tokenizer["added_tokens"]
    }
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")  # llama.cpp's name for this way of splitting words
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "chat_template.jinja").read_text())


def weights(config, folder):
    """Yields each tensor under the name that it would have in a Llama model, and laid out as llama.cpp reads it."""
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(folder / "model.safetensors", "np") as file:
        for name in file.keys():  # noqa: SIM118 - it is not a dict
            tensor = file.get_tensor(name).astype(np.float32)
            if "shared_mlp.input_linear" in name:
                for part, half in zip(("mlp.gate_proj", "mlp.up_proj"), np.split(tensor, 2), strict=True):
                    yield name.replace("shared_mlp.input_linear", part), half
            elif "q_proj" in name or "k_proj" in name:
                # Transformers rotates the two halves of a head against each other, and llama.cpp rotates neighbours.
                yield name, tensor.reshape(-1, 2, head_size // 2, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            else:
                yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor


def main(target):
    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.jinja", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, "granite")
    add_shape(writer, config)
    add_tokenizer(writer, config, folder)
    for name, tensor in weights(config, folder):
        known_as = names.get_name(name, try_suffixes=[".weight"])
        if tensor.ndim == 1:
            writer.add_tensor(known_as, tensor)
        else:
            writer.add_tensor(known_as, gguf.quantize(tensor, EIGHT_BITS), raw_dtype=EIGHT_BITS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
