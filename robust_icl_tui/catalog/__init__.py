"""Finding, downloading and converting models: the only code that may use the network."""
