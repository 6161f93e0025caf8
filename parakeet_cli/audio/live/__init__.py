"""Live audio: microphones, raw PCM, and the backlog between them and the model."""
