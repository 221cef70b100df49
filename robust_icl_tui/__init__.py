"""Label notes offline with a local model that learns which example sources to trust."""
