"""Downloads SmolLM2-135M-Instruct from its publisher, and writes it as GGUF to the path given."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

PUBLISHED_AS = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
Json = dict[str, Any]


def describe_shape(output: gguf.GGUFWriter, config: Json) -> None:
    setters = {
        "hidden_size": output.add_embedding_length,
        "intermediate_size": output.add_feed_forward_length,
        "max_position_embeddings": output.add_context_length,
        "num_attention_heads": output.add_head_count,
        "num_hidden_layers": output.add_block_count,
        "num_key_value_heads": output.add_head_count_kv,
        "rms_norm_eps": output.add_layer_norm_rms_eps,
        "rope_theta": output.add_rope_freq_base,
    }
    for field, setter in setters.items():
        setter(config[field])


def describe_tokens(output: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    numbers: dict[str, int] = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.__getitem__)
    output.add_tokenizer_model("gpt2")
    output.add_tokenizer_pre("smollm")
    output.add_token_list(tokens)
    output.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(output)


def pair_rotary_rows(weights: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    order = np.arange(len(weights)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
    return weights[order.ravel()]


def add_weights(output: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        raw = np.frombuffer(stored["data"], np.uint8)
        weights = gguf.dequantize(raw, gguf.GGMLQuantizationType[stored["dtype"]]).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = pair_rotary_rows(weights, config["hidden_size"] // config["num_attention_heads"])
        precision = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        renamed = names.get_name(name, try_suffixes=[".weight"])
        output.add_tensor(renamed, gguf.quantize(weights, precision), raw_dtype=precision)


def main(destination: str) -> None:
    (folder,) = {Path(hf_hub_download(PUBLISHED_AS, file)).parent for file in FILES}
    config = json.loads((folder / "config.json").read_bytes())
    output = gguf.GGUFWriter(destination, "llama")
    describe_shape(output, config)
    describe_tokens(output, folder)
    add_weights(output, folder, config)
    output.write_header_to_file()
    output.write_kv_data_to_file()
    output.write_tensors_to_file()
    output.close()


main(sys.argv[1])
