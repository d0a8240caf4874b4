"""Make the small model that the `real_model` tests run: SmolLM2-135M-Instruct as one GGUF file.

pip install gguf huggingface_hub
python .ci/make_test_model.py smollm2-135m.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
HEAD_SIZE = 64
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0
# GGUF's name for each setting of the architecture, and the checkpoint's.
SHAPE = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "layer_norm_rms_eps": "rms_norm_eps",
    "rope_freq_base": "rope_theta",
}


def tensors(checkpoint: Path) -> Iterator[tuple[str, np.ndarray]]:
    """A safetensors file is a length, a JSON index and raw data. A bfloat16 is the upper half of a float32."""
    content = checkpoint.read_bytes()
    data_start = 8 + int.from_bytes(content[:8], "little")
    index = json.loads(content[8:data_start])
    index.pop("__metadata__", None)
    for name, entry in index.items():
        start, end = entry["data_offsets"]
        halves = np.frombuffer(content[data_start + start : data_start + end], "<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def write_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def write_weights(writer: gguf.GGUFWriter, checkpoint: Path, layers: int) -> None:
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, layers)
    # llama.cpp rotates neighbouring rows of a head; the checkpoint pairs row i with row i + half a head.
    paired = np.arange(HEAD_SIZE).reshape(2, -1).T.ravel()
    for name, values in tensors(checkpoint):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = values.reshape(-1, HEAD_SIZE, values.shape[1])[:, paired].reshape(values.shape)
        kind = EIGHT_BITS if values.ndim > 1 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(
            renamed[name.removesuffix(".weight")] + ".weight", gguf.quantize(values, kind), raw_dtype=kind
        )


def main(target: str) -> None:
    folder = Path(snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    for setting, source in SHAPE.items():
        getattr(writer, f"add_{setting}")(config[source])
    write_vocabulary(writer, folder)
    write_weights(writer, folder / "model.safetensors", config["num_hidden_layers"])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
