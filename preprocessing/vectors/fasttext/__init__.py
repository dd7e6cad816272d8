"""fastText's binary format, which holds the rows of the character n-grams as well as the words."""
