"""Reading files, pipes and microphones as blocks of 16 kHz float32 samples."""
