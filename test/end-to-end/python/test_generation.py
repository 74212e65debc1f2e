"""`compile_generator` and `tilec-generate`, against Hugging Face's `generate` on tiny models."""

import functools
import sys

import pytest
from pytorch_models import assert_close, tilec, torch

transformers = pytest.importorskip("transformers")

LENGTH, WORDS = 24, 60
TOKENS = {"vocab_size": WORDS, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
DECODER = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "head_dim": 8,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
}
WINDOWS = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
MODELS = {
    "GPT2LMHeadModel": {"n_embd": 16, "n_layer": 2, "n_head": 2, "initializer_range": 0.3},
    "Qwen3ForCausalLM": DECODER | WINDOWS | {"use_sliding_window": True},
    "Gemma3ForCausalLM": DECODER | WINDOWS,
    "MambaForCausalLM": {"hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.5},
    "T5ForConditionalGeneration": {
        "d_model": 16,
        "d_ff": 24,
        "d_kv": 8,
        "num_heads": 2,
        "decoder_start_token_id": 0,
        "num_layers": 3,
        "num_decoder_layers": 2,
    },
    "WhisperForConditionalGeneration": {
        "d_model": 16,
        "num_mel_bins": 5,
        "max_source_positions": 6,
        "init_std": 0.3,
        "encoder_layers": 1,
        "encoder_attention_heads": 2,
        "encoder_ffn_dim": 24,
        "decoder_layers": 2,
        "decoder_attention_heads": 2,
        "decoder_ffn_dim": 24,
        "decoder_start_token_id": 1,
        "max_target_positions": 20,
        "begin_suppress_tokens": None,
    },
}
WITH_LOGITS = {"return_dict_in_generate": True, "output_logits": True}


def tiny(name):
    torch.manual_seed(0)
    kind = getattr(transformers, name)
    return kind(kind.config_class(**TOKENS, **MODELS[name])).eval()


@functools.cache
def compiled(name):
    model, chunk = tiny(name), None if "Mamba" in name else 5
    return model, tilec.compile_generator(model, LENGTH, 2, prefill_chunk_size=chunk, tiles=8)


def prompts(*lengths):
    """Padded on the left."""
    mask = torch.arange(max(lengths), 0, -1) <= torch.tensor(lengths)[:, None]
    return {"input_ids": torch.randint(3, WORDS, mask.shape) * mask, "attention_mask": mask.long()}


def assert_generates_alike(name, **keywords):
    results = []
    for each in compiled(name):
        torch.manual_seed(1)
        results.append(each.generate(**keywords, **WITH_LOGITS))
    want, got = results
    assert_close(got.logits, want.logits, atol=1e-4)
    assert got.sequences.tolist() == want.sequences.tolist()


@pytest.mark.parametrize("name", list(MODELS)[:-1])
def test_prompts_of_any_length(name):
    # The last chunk of the longest would pass the end of the cache.
    for lengths in [(LENGTH - 2, 9), (1, 1), (3, 11), (5,)]:
        assert_generates_alike(
            name, **prompts(*lengths), max_new_tokens=min(8, LENGTH - max(lengths))
        )


def test_speech():
    name = "WhisperForConditionalGeneration"
    for rows in (2, 1):
        assert_generates_alike(name, input_features=torch.randn(rows, 5, 12), max_new_tokens=8)
    generator = compiled(name)[1]
    assert sorted(generator.stats["entries"]) == ["decode", "encode", "prefill"]
    assert generator.max_length == 20


@pytest.mark.parametrize("name", ["GPT2LMHeadModel", "T5ForConditionalGeneration"])
def test_sampling_and_processors_are_hugging_faces(name):
    sampling = {"do_sample": True, "top_k": 20, "repetition_penalty": 1.3, "eos_token_id": [2, 7]}
    assert_generates_alike(
        name, **prompts(6), num_return_sequences=2, max_length=LENGTH, **sampling
    )


def test_a_token_is_one_run_and_the_encoder_runs_once(monkeypatch):
    generator, runs = compiled("T5ForConditionalGeneration")[1], []
    run = generator.program.run
    monkeypatch.setattr(generator.program, "run", lambda e, **x: runs.append(e) or run(e, **x))
    generator.generate(**prompts(7), max_new_tokens=4, min_new_tokens=4)
    assert runs == ["encode", "prefill", "decode", "decode", "decode"]
    cycles = {k: x["cycles"] + x["io_cycles"] for k, x in generator.stats["entries"].items()}
    assert generator.figures.first_token_cycles == cycles["encode"] + cycles["prefill"]
    assert generator.figures.tokens_per_second == 1.5e9 / cycles["decode"]


@pytest.mark.parametrize(
    "keywords, message",
    [
        (
            {"max_new_tokens": 19},
            "prompt of 6 tokens and 19 new ones make 25, and max_length is 24",
        ),
        ({"num_beams": 2}, r"beam search \(num_beams=2\)"),
        ({"penalty_alpha": 0.5, "top_k": 4}, "contrastive search"),
        ({"prompt_lookup_num_tokens": 2}, "assisted generation"),
        ({"guidance_scale": 2.0}, "guidance_scale"),
        ({"output_attentions": True}, "output_attentions"),
        ({"token_type_ids": torch.ones(1, 6, dtype=int)}, "token_type_ids"),
        ({"input_ids": [[3, 4]]}, "a row for each sequence, not a list"),
        ({"input_ids": torch.ones(1, 6)}, r"not torch.float32 \[1, 6\]"),
        ({"position_ids": torch.arange(20, 26)[None]}, "position_ids reach 25"),
        ({"do_sample": True, "num_return_sequences": 3}, "3 sequences, and batch is 2"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(keywords, message, monkeypatch):
    generator = compiled("GPT2LMHeadModel")[1]
    monkeypatch.setattr(generator.program, "run", None)
    with pytest.raises(tilec.Error, match=message):
        generator.generate(**prompts(6) | {"max_new_tokens": 4} | keywords)


@pytest.mark.parametrize(
    "sizes, message", [((2**24, 2), "the limit is 16,777,216"), ((2**24, 1), "a third of")]
)
def test_a_cache_that_is_too_large_is_refused_before_it_is_made(sizes, message):
    config = transformers.LlamaConfig(**TOKENS, **DECODER | {"head_dim": 2**14})
    with pytest.raises(tilec.Error, match=message):
        tilec.compile_generator(transformers.LlamaForCausalLM(config).eval(), *sizes)


def test_rotary_frequencies_may_change_only_past_the_cache():
    rope = {"rope_type": "dynamic", "factor": 8.0, "rope_theta": 10.0}
    layer = DECODER | {"num_hidden_layers": 1, "max_position_embeddings": 12}
    config = transformers.LlamaConfig(**TOKENS, **layer, rope_parameters=rope)
    model, keywords = transformers.LlamaForCausalLM(config).eval(), prompts(8) | WITH_LOGITS
    # This leaves other frequencies in the model.
    model(**prompts(20))
    got = tilec.compile_generator(model, 12, tiles=8).generate(**keywords, max_length=12)
    assert_close(got.logits, model.generate(**keywords, max_length=12).logits, atol=1e-4)
    with pytest.raises(tilec.Error, match="changes its frequencies past 12 tokens"):
        tilec.compile_generator(model, 13)


def test_a_model_that_misreads_a_static_cache_is_refused():
    layers = {"num_layers": 1, "attention_types": [[["local"], 1]], "window_size": 3}
    config = transformers.GPTNeoConfig(**TOKENS, **layers, hidden_size=16, num_heads=2)
    with pytest.raises(tilec.Error, match="answers wrongly with a static cache"):
        tilec.compile_generator(transformers.GPTNeoForCausalLM(config).eval(), prefill_chunk_size=4)


def test_a_generator_works_after_an_interrupt():
    def interrupt(tokens, scores):
        if tokens.shape[1] == 9:
            raise KeyboardInterrupt
        return scores

    with pytest.raises(KeyboardInterrupt):
        compiled("MambaForCausalLM")[1].generate(
            **prompts(8), logits_processor=[interrupt], max_length=LENGTH, min_length=LENGTH
        )
    assert_generates_alike("MambaForCausalLM", **prompts(4), max_new_tokens=4)


def test_a_model_on_the_meta_device_has_figures():
    with torch.device("meta"):
        model = tiny("Qwen3ForCausalLM")
    generator = tilec.compile_generator(model, 256, no_weights=True, precision="f8", tiles=8)
    # Keys and values, of 2 layers, 2 heads and 8 channels, in f16.
    assert generator.figures.cache_bytes == 2 * 2 * 2 * 256 * 8 * 2
    assert generator.figures_for(128).first_token_cycles == 2 * generator.figures.first_token_cycles
    with pytest.raises(tilec.Error, match="without weights"):
        generator.generate(**prompts(3))


@pytest.mark.parametrize("precision", ["f16", "f8"])
def test_entries_share_their_weights_though_their_norms_are_spread(precision):
    sizes = DECODER | {"hidden_size": 4096, "intermediate_size": 256, "num_hidden_layers": 5}
    with torch.device("meta"):
        model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**TOKENS, **sizes)).eval()
    flags = {"no_weights": True, "precision": precision, "tiles": 200, "prefill_chunk_size": 4}
    generator = tilec.compile_generator(model, 16, **flags)
    once = model.num_parameters() * {"f16": 2, "f8": 1}[precision]
    assert generator.stats["resident_bytes"] < 1.5 * once


def test_an_encoder_may_be_on_the_meta_device():
    with torch.device("meta"):
        model = tiny("T5ForConditionalGeneration")
    generator = tilec.compile_generator(model, 8, no_weights=True, tiles=8)
    assert generator.stats["entries"]["encode"]["cycles"] > 0


def test_the_command(tmp_path, monkeypatch, capsys):
    from tokenizers import Tokenizer, models, pre_tokenizers

    from tilec.generation.command import main

    def generate(*words):
        monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--prompt", "w5 w9", *words])
        return main(), *capsys.readouterr()

    words = Tokenizer(models.WordLevel({f"w{n}": n for n in range(WORDS)}, "w0"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words)
    model = tiny("GPT2LMHeadModel")
    assert generate()[0] == 1
    model.save_pretrained(tmp_path), tokenizer.save_pretrained(tmp_path)
    status, text, figures = generate("--max-new-tokens=5", "--max-length=16", "--tiles=4")
    want = model.generate(torch.tensor([[5, 9]]), max_new_tokens=5)[0, 2:]
    assert (status, text.strip()) == (0, tokenizer.decode(want))
    assert "tokens a second" in figures
    config, report = tmp_path / "config.json", tmp_path / "report.html"
    assert "is an input" in generate(f"--stats={config}")[2]
    assert "is another output" in generate(f"--report={report}", f"-o{report}")[2]
    status, _, error = generate("--max-new-tokens=511")
    assert status == 1 and error.startswith("error: a prompt of 2 tokens and 511 new ones")
