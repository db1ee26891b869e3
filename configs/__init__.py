"""One TOML file a SoC. What they share is in atlas_a2.toml and fitted.toml."""
