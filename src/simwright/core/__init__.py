"""The nouns that everything else is built from. No file or process is touched here."""
