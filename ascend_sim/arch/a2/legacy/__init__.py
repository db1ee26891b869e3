"""Families that are still written as tile operations."""
