"""Synchronisation and the scalar unit, where they differ from Atlas A2's."""
