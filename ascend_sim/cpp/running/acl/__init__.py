"""What ACL's calls do and refuse, for a C++ program's host thread.

Each module has one family of calls. The headers name a call in snake case, and it goes to the method of
that name with `on_` before it. A method returns the call's results, or raises AclError for a status.
"""
