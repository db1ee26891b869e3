"""From source files to shared objects. Nothing here runs a program or knows a device."""
