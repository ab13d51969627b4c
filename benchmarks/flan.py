"""The share of questions that `google/flan-t5-base` answers, for the first rows of a file and for the rest.

    python benchmarks/flan.py twinned.jsonl 160

It needs torch and transformers, and not floor-gate. Lines have `question`, `choices` and a letter in `answer`.
The model sees the lettered options, and its answer is the letter that it finds likeliest.
"""

import json
import sys
from pathlib import Path
from statistics import fmean

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

MODEL, BATCH = "google/flan-t5-base", 16


def main() -> None:
    rows, originals = list(map(json.loads, Path(sys.argv[1]).read_bytes().splitlines())), int(sys.argv[2])
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForSeq2SeqLM.from_pretrained(MODEL).eval()
    letters = [tokenizer.encode(letter)[0] for letter in "ABCD"]
    prompts = [
        "\n".join([row["question"], *map("{}. {}".format, "ABCD", row["choices"]), "Answer with the letter:"])
        for row in rows
    ]
    picks = []
    for start in range(0, len(prompts), BATCH):
        batch = tokenizer(prompts[start : start + BATCH], return_tensors="pt", padding=True)
        opening = torch.full((len(batch.input_ids), 1), model.config.decoder_start_token_id)
        with torch.no_grad():
            picks += model(**batch, decoder_input_ids=opening).logits[:, 0, letters].argmax(dim=1).tolist()
    right = ["ABCD"[pick] == row["answer"] for pick, row in zip(picks, rows, strict=True)]
    print(json.dumps([fmean(right[:originals]), fmean(right[originals:])]))


if __name__ == "__main__":
    main()
