"""The events within a core and the flags between cores that blocks order their work with."""
