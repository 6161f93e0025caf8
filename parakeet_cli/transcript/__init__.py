"""What happens to words after recognition: segmenting them into sentences, replacing phrases, and reporting losses."""
