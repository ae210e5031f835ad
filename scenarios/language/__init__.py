"""The model language: text is parsed to syntax, and syntax is bound to data as a model graph."""
