"""The tests of a judge that can quarantine a batch. They do no I/O.

`check.py` says what a check is, `registry.py` lists them all, and `monitor.py` runs them.
"""
