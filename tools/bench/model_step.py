"""One step of a Hugging Face model, as NeuSight measured it. It prints milliseconds and peak bytes, and knows nothing
of Warpglass. model_steps.py runs it."""

# mypy: disable-error-code="import-not-found"

import argparse

import torch
import transformers


def make_model(name: str, is_training: bool, layers: int | None) -> torch.nn.Module:
    if name == "bert_large":
        config = transformers.BertConfig(
            num_hidden_layers=layers or 24, hidden_size=1024, num_attention_heads=16, intermediate_size=4096
        )
        kind = transformers.AutoModelForPreTraining if is_training else transformers.AutoModelForSequenceClassification
    else:
        config = transformers.GPT2Config(n_layer=layers or 36, n_embd=1280, n_head=20, use_cache=False)
        kind = transformers.AutoModelForCausalLM
    return kind.from_config(config, attn_implementation="eager").train(is_training)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["bert_large", "gpt2_large"])
    parser.add_argument("tokens", type=int)
    parser.add_argument("batch", type=int)
    parser.add_argument("step", choices=["train", "inference"])
    parser.add_argument("--layers", type=int, help="fewer than the model has")
    options = parser.parse_args()

    is_training = options.step == "train"
    with torch.device("cuda"):
        model = make_model(options.model, is_training, options.layers)
        tokens = torch.ones(options.batch, options.tokens, dtype=torch.int64)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    with torch.set_grad_enabled(is_training):
        logits = model(tokens)[0]
        if is_training:
            torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()
    end.record()
    end.synchronize()
    print(start.elapsed_time(end), torch.cuda.max_memory_allocated())


if __name__ == "__main__":
    main()
