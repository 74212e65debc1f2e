import torch, transformers, tilec

name = "sentence-transformers/all-MiniLM-L6-v2"
sentences = ["A cat sleeps on the sofa.", "The kitten is having a nap.", "Interest rates rose."]
tokens = transformers.AutoTokenizer.from_pretrained(name)(sentences, padding=True, return_tensors="pt")
program = tilec.compile(transformers.AutoModel.from_pretrained(name), tokens, precision="f16")
states = program(**tokens).last_hidden_state * tokens.attention_mask[..., None]
vectors = torch.nn.functional.normalize(states.sum(1))
print(vectors @ vectors.T, program.stats["cycles"], "modelled cycles")
