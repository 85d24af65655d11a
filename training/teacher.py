"""Fine-tune RoBERTa on the labelled statements, to teach the small network. It never sees TRIAL_DOMAINS."""

import sys
from collections.abc import Sequence

import numpy as np
import torch
from corpora import TRIAL_DOMAINS, work_folder
from transformer import PRECISION, answers, encoded_batches
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from examples import LETTERS, Example, examples, label_masks

BASE = "FacebookAI/roberta-base"
FROZEN_LAYERS = 3  # the lowest, which saves a fifth of the time
EPOCHS = 2
BATCH_TOKENS = 700
LEARNING_RATE = 5e-5


def train(chosen: list[Example]) -> None:
    torch.manual_seed(0)
    tokenizer, rng = AutoTokenizer.from_pretrained(BASE), np.random.default_rng(0)
    model = AutoModelForSequenceClassification.from_pretrained(
        BASE, num_labels=len(LETTERS), hidden_dropout_prob=0.05, attention_probs_dropout_prob=0
    ).train()
    model.roberta.embeddings.requires_grad_(False)
    model.roberta.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
    texts, masks = [example.text for example in chosen], torch.from_numpy(label_masks(chosen))
    steps = [batch for _ in range(EPOCHS) for batch in encoded_batches(tokenizer, texts, BATCH_TOKENS, rng)]
    learned = [weights for weights in model.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW(learned, LEARNING_RATE, weight_decay=0.01, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(steps) // 16, len(steps))
    for step, (rows, inputs) in enumerate(steps):
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == PRECISION):
            logits = model(**inputs).logits
        # Any of an example's labels will do. Every example weighs the same, whatever its batch's size.
        losses = -logits.float().log_softmax(1).masked_fill(~masks[rows], -torch.inf).logsumexp(1)
        (losses.sum() * len(steps) / (EPOCHS * len(texts))).backward()
        torch.nn.utils.clip_grad_norm_(learned, 5.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        print(f"step {step + 1} of {len(steps)}: loss {losses.mean().item():.2f}", file=sys.stderr)
    model.save_pretrained(work_folder() / "teacher")


def teacher_logits(texts: Sequence[str]) -> np.ndarray:
    """The teacher's logit of each of LETTERS, for each text. It is trained on first use."""
    if not (work_folder() / "teacher").exists():
        train([example for example in examples("train") if example.domain not in TRIAL_DOMAINS])
    model = AutoModelForSequenceClassification.from_pretrained(work_folder() / "teacher").eval().to(PRECISION)
    return answers(lambda inputs: model(**inputs).logits, AutoTokenizer.from_pretrained(BASE), texts)
