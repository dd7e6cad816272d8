"""Raw text to token ids, and token ids to co-occurrence cells and windows."""
