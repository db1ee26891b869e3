"""What every layer needs: errors, diagnostics, source locations, limits and safe file writing."""
