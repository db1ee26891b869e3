"""The phases of the blocked matrix inverse."""
