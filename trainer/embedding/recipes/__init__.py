"""The embedding models. The first is the default."""

from typing import Any

from trainer.configs.embed import EmbedConfig
from trainer.embedding.recipes import glove, softmax, word2vec
from trainer.embedding.recipes.recipe import Recipe

MODELS: dict[str, type[EmbedConfig]] = {}
_RECIPES: dict[str, type[Recipe[Any]]] = {}


def register(recipe: type[Recipe[Any]]) -> None:
    name = recipe.config_class.model
    MODELS[name], _RECIPES[name] = recipe.config_class, recipe


def recipe_of(config: EmbedConfig) -> Recipe[Any]:
    return _RECIPES[config.model](config)


register(glove.GloveRecipe)
register(word2vec.SkipGramRecipe)
register(word2vec.CbowRecipe)
register(softmax.SoftmaxRecipe)
