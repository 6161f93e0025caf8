"""Saved transcripts as a collection: searching them, cutting quotes, and naming their voices."""
