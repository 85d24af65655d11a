"""Tokens and term counts from raw text."""
