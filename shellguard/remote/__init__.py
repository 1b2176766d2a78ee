"""Answering asks from another device."""
