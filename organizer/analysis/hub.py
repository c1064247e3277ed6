"""Download a model from the Hugging Face hub. A model is named `owner/name`, or `owner/name@revision`."""

from collections.abc import Iterator
from pathlib import Path

from organizer.errors import OrganizerError

WEIGHTS_FILE = "model.safetensors"

# In bytes, as the hub reports them. They are here so that a download can be announced without asking the network.
SIZES = {"openai/whisper-tiny": 151_061_672, "openai/whisper-base": 290_403_936, "openai/whisper-small": 966_995_080}


def downloaded(model: str) -> Path | None:
    """The copy on this machine, if there is one. Its folder is named after its revision."""
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = model.partition("@")
    found = try_to_load_from_cache(name, WEIGHTS_FILE, revision=revision or None)
    return Path(found) if isinstance(found, str) else None


def download(model: str, *, again: bool = False) -> Path:
    """As `downloaded`. The user's token is sent only after the hub has answered that the model is not public."""
    from huggingface_hub import constants, get_token

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        try:
            return _fetch(model, token=False, again=again)
        except Exception as error:
            if _status(error) != 401 or not get_token():
                raise
            return _fetch(model, token=True, again=again)
    except Exception as error:  # The client passes on the errors of its HTTP library, which differs by version.
        raise OrganizerError(
            f"The model '{model}' is no folder, and cannot be downloaded: {_explain(error)}"
        ) from error


def _fetch(model: str, *, token: bool, again: bool) -> Path:
    from huggingface_hub import hf_hub_download

    name, _, revision = model.partition("@")
    return Path(hf_hub_download(name, WEIGHTS_FILE, revision=revision or None, token=token, force_download=again))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _status(error: Exception) -> int | None:
    """The HTTP status that the hub answered with, if it answered."""
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next((response.status_code for response in responses if response is not None), None)


def _explain(error: Exception) -> str:
    from huggingface_hub import constants
    from huggingface_hub.errors import LocalEntryNotFoundError

    status, cause = _status(error), list(_causes(error))[-1]
    detail = str(cause).partition("\n")[0] or type(cause).__name__
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set. Unset it, or name a folder that holds the model."
    if status in (401, 403):
        return f"the hub refused it ({status}). Check the name; a private or gated model needs 'hf auth login'."
    if status == 404:
        return f"the hub has no such model or revision, or the model has no {WEIGHTS_FILE}."
    if status:
        return f"the hub answered with error {status}. Try again later."
    if isinstance(error, LocalEntryNotFoundError):
        return f"the hub cannot be reached ({detail}). Go online, or name a folder that holds the model."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Set HF_HOME to a folder that can hold it."
    return f"the download did not finish ({detail}). Try again."
