"""What every conversion needs: a published model's files read with NumPy, and a CTranslate2 model written."""

import json
import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (importing it teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.config = self.json("config.json")
        shards: list[Any] = [safe_open(file, "numpy") for file in folder.glob("model*.safetensors")]
        self._shards = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._shards

    def __getitem__(self, name: str) -> NDArray[np.float16]:
        """In half precision, which halves the memory that a conversion takes."""
        return np.asarray(self._shards[name].get_tensor(name), dtype=np.float16)

    def json(self, file: str) -> Any:
        return json.loads((self._folder / file).read_bytes())

    def linear(self, spec: Any, *names: str) -> None:
        """Fills a layer from one of the model's, or from several side by side. A missing bias is zero."""
        weights = [self[f"{name}.weight"] for name in names]
        spec.weight = np.concatenate(weights)
        if any(f"{name}.bias" in self for name in names):
            spec.bias = np.concatenate([
                self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), np.float16)
                for name, weight in zip(names, weights, strict=True)
            ])  # fmt: skip

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma = self[f"{name}.weight"]
        if f"{name}.bias" in self:
            spec.beta = self[f"{name}.bias"]

    def save(self, spec: Any, target: Path, *, quantization: str, keep: tuple[str, ...] = ()) -> None:
        """Writes the model with its vocabulary, its tokenizer and the published files named in `keep`."""
        for file in ("tokenizer.json", *keep):
            shutil.copyfile(self._folder / file, target / file)
        tokens = {i: token for token, i in Tokenizer.from_file(str(target / "tokenizer.json")).get_vocab().items()}
        spec.register_vocabulary([tokens.get(i, f"<|{i}|>") for i in range(self.config["vocab_size"])])
        spec.validate()
        spec.optimize(quantization)
        spec.save(str(target))
