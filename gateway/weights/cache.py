"""Turns a model's name into a folder that CTranslate2 loads: downloaded and converted once, then kept in the cache."""

import errno
import hashlib
import logging
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock

log = logging.getLogger(__name__)

CONVERTED = "model.bin"
WANTED = re.compile(r"(1_Pooling/)?[\w.-]+\.json|vocab\w*\.txt|model\.bin|model(-\d+-of-\d+)?\.safetensors")
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")

Convert = Callable[[Path, Path], None]
"""Reads a model's published files in the first folder, and writes CTranslate2's into the second."""


class WeightsError(Exception):
    """A model cannot be downloaded or converted. The message is one line, with the cause and the fix."""


def model_folder(name: str, convert: Convert, *, kind: str) -> Path:
    """`name` is a folder or a hub name. `kind` is a word for what `convert` makes, such as "speech".

    The first call takes minutes, so use a worker thread. The process may end at any point: a folder is in the cache
    whole or not at all, and the next call clears what was left.
    """
    try:
        if not (folder := cached_folder(name, kind)).is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    _build(name, _local(name), folder, convert, kind)
        return folder
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full" if full else error.strerror or type(error).__name__
        raise WeightsError(
            f'The {kind} model "{name}" could not be saved in {models_cache()}: {cause}. '
            "Make that folder usable, or set GATEHOUSE_CACHE to another."
        ) from None


def cached_folder(name: str, kind: str) -> Path:
    """Where `model_folder` leaves it. The folder exists only once the model is whole."""
    if (local := _local(name)) and (local / CONVERTED).is_file():
        return local
    if not local and not HUB_NAME.fullmatch(name):
        raise WeightsError(f'The {kind} model "{name}" is not a folder, nor a name like "owner/model". Correct it.')
    return models_cache() / kind / (_fingerprint(local) if local else name.replace("/", "--"))


def models_cache() -> Path:
    return Path(os.environ.get("GATEHOUSE_CACHE") or platformdirs.user_cache_path("gatehouse")) / "models"


def _local(name: str) -> Path | None:
    return Path(name).resolve() if Path(name).is_dir() else None


def _fingerprint(folder: Path) -> str:
    """Changes when the folder's files do, so that a retrained model is converted again."""
    files = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.iterdir()) if WANTED.fullmatch(file.name)]
    return f"{folder.name}-{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"


def _build(name: str, local: Path | None, folder: Path, convert: Convert, kind: str) -> None:
    work = Path(f"{folder}.partial")
    shutil.rmtree(work, ignore_errors=True)
    try:
        result = work / "converted"
        result.mkdir(parents=True)
        source = local or _download(name, work / "downloaded", kind)
        if (source / CONVERTED).is_file():
            result = source
        else:
            log.info("Converting the %s model %s; this happens once", kind, name)
            _convert(name, source, result, convert, kind)
        # Without this, a power cut could leave the final name on files that were never written.
        for file in filter(Path.is_file, result.iterdir()):
            with file.open("rb+") as opened:
                os.fsync(opened.fileno())
        result.rename(folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def _convert(name: str, source: Path, target: Path, convert: Convert, kind: str) -> None:
    try:
        convert(source, target)
    except Exception as error:  # For a damaged file, the tokenizers' library raises nothing more specific.
        if isinstance(error, OSError | MemoryError | ImportError) and not isinstance(error, FileNotFoundError):
            raise
        raise WeightsError(
            f'"{name}" is not a {kind} model of a supported type, with its config, tokenizer and safetensors weights. '
            "Name another model."
        ) from None


def _download(name: str, target: Path, kind: str) -> Path:
    from huggingface_hub import HfApi, constants, errors

    constants.HF_HUB_DISABLE_TELEMETRY = True
    log.info("Downloading the %s model %s; this happens once", kind, name)
    hub = HfApi()
    try:
        model = hub.model_info(name, timeout=30)
        # One file at a time: snapshot_download's thread pool would hold up the interpreter's exit.
        for file in model.siblings or ():
            if WANTED.fullmatch(file.rfilename):
                hub.hf_hub_download(name, file.rfilename, revision=model.sha, local_dir=target)
    except Exception as error:  # The hub's client lets the errors of its two transports through as they are.
        if isinstance(error, OSError) and error.errno:
            raise
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            problem = "was not found on Hugging Face. Check its name; for a private model, set HF_TOKEN"
        else:
            problem = (
                f"could not be downloaded from Hugging Face ({status or type(error).__name__}). "
                "Check the connection, or name a folder that holds the model"
            )
        raise WeightsError(f'The {kind} model "{name}" {problem}.') from None
    return target
