"""Observers that find what would hang or corrupt a real chip."""
