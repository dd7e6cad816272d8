"""A whole embedding model in one file: it pulls each word towards the words near it."""

from dataclasses import dataclass

from preprocessing.settings import setting
from trainer.configs.embed import EmbedConfig
from trainer.embedding.recipes.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class ToyConfig(EmbedConfig):
    model = "toy"

    spread: float = setting("Size of the toy's first weights.", 1.0, above=0)


class ToyRecipe(Recipe[ToyConfig]):
    config_class = ToyConfig

    def batches(self, corpus, engine, share):
        from preprocessing.corpus.pairs import PairBatches

        return PairBatches(self.tokens(corpus), 512, self.config.seed, share, self.config.window)

    def model(self, vocabulary, **options):
        import tensorflow as tf

        from trainer.models.embedding import EmbeddingModel
        from trainer.models.engines.tensor_ops import descend

        class Toy(EmbeddingModel):
            has_kernel = False

            def call(self, words):
                return tf.gather(self.table.value, words)

            def compute_loss(self, x=None, y=None, y_pred=None, **_):
                return tf.reduce_mean(tf.reduce_sum(tf.square(y_pred - tf.stop_gradient(self(y))), axis=1))

            def count_examples(self, x):
                return tf.size(x)

            def tensor_step(self, gradients, examples):
                descend(
                    self.table.value, tf.IndexedSlices(self.rate * gradients[0].values, gradients[0].indices)
                )

            def embeddings(self, ids):
                return self.rows(self.table, ids) - self.view(self.table).mean(axis=0)

        model = Toy(vocabulary, **options)
        model.table = model.add_table("table", self.config.spread)
        return model
