"""The words of windows to sentences, gaps and utterance ends."""
