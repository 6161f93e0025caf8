"""One way to transcribe, for the API, the commands and the server."""
