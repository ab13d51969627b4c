"""Pretrained models: the reader, which gives embeddings, and the client for chat servers."""
