"""The cube core's work on one output tile over its whole K range, and the policies for it."""
