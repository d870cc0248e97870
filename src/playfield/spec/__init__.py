"""The shared vocabulary: behaviors, step batches and errors."""
