"""The transformers that statements and themes are compared with, on batches of texts of like length."""

from functools import cache

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 32
PRECISIONS = ("float32", "bfloat16", "int8")  # as published, and the two ways to make it faster on a CPU


def _in_precision(model, precision):
    if precision == "int8":
        return torch.ao.quantization.quantize_dynamic(model.eval(), {torch.nn.Linear})
    return model.eval().to(getattr(torch, precision))


@cache
def _distilbert(precision):
    model = AutoModelForSequenceClassification.from_pretrained(DISTILBERT)
    return AutoTokenizer.from_pretrained(DISTILBERT), _in_precision(model, precision)


def distilbert_signs(texts, precision="float32"):
    """1 for each text that it finds positive, and -1 for the others."""
    (tokenizer, model), signs = _distilbert(precision), np.zeros(len(texts))
    pieces = tokenizer(list(texts), truncation=True)["input_ids"]
    order = np.argsort([len(each) for each in pieces], kind="stable")
    with torch.inference_mode():
        for rows in np.array_split(order, -(-len(texts) // BATCH)):
            inputs = tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")
            signs[rows] = 2 * model(**inputs).logits.argmax(1).numpy() - 1
    return signs


@cache
def _minilm(precision):
    return _in_precision(SentenceTransformer(MINILM, device="cpu"), precision)


def minilm_vectors(texts, precision="float32"):
    return (
        _minilm(precision)
        .encode(list(texts), batch_size=2 * BATCH, normalize_embeddings=True)
        .astype(np.float32)
    )
