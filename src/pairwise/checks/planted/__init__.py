"""Checks whose known answers are made from the batch's own outputs.

docs/methods/planted-pairs.md gives the method, and how often it is wrong.
"""
