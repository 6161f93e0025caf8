"""Files, pipes and microphones, each as 16 kHz float32 blocks."""
