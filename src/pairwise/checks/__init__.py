"""The tests of a judge that can quarantine a batch. They do no I/O."""
