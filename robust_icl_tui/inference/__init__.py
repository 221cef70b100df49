"""Scoring labels with llama.cpp and embedding texts, in a child process."""
