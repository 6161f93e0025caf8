"""The words of successive windows to events."""
