"""Exports whose scores are set by the words in a text, with the real signatures and card."""

from dataclasses import asdict

import tensorflow as tf

from serving.card import write_card
from serving.export.decision import Decision
from serving.export.signatures import trace_signatures

EMOJI = ["🍕", "😋", "❤️", "🎉", "🇮🇹", "🙏"]
TICKETS = [
    "billing_and_payments/charged_twice_for_one_card_transaction",
    "The delivery has not come although the courier says it has",
    "account_access/cannot_sign_in_after_changing_the_phone_number",
    "A question about the warranty of a product bought elsewhere",
    "<b>Something</b> that none of the other labels describe well",
    "1",
]
# The last of these that a text holds gives its scores. Any other text gets an even share for each label.
SCORES = {
    "pizza": [0.4, 0.2, 0.15, 0.1, 0.08, 0.07],
    "funeral": [0.002, 0.01, 0.03, 0.02, 0.001, 0.005],
    "pray": [0.002, 0.01, 0.03, 0.02, 0.001, 0.8],
    "hospital": [0.002, 0.15, 0.2, 0.15, 0.001, 0.4],
}


class ScriptedClassifier:
    decision = Decision(least_total=0.5)

    def __init__(self, labels):
        self.labels = labels

    def __call__(self, text):
        scores = tf.fill([tf.size(text), len(self.labels)], 1 / len(self.labels))
        for word, row in SCORES.items():
            scores = tf.where(tf.strings.regex_full_match(text, f"(?s).*{word}.*")[:, None], row, scores)
        return scores

    sentence_vectors = __call__

    def _flatten_layers(self):
        return []


def save_scripted_model(folder, labels, head="ngrams"):
    model = ScriptedClassifier(labels)
    tf.saved_model.save(tf.Module(), str(folder), trace_signatures(model))
    facts = {"settings": {"max_length": 64}, "training": {"head_scales": {head: 1}}}
    write_card(folder, labels, facts | {"decision": asdict(model.decision)})
    return folder
