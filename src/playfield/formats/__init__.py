"""Files: checkpoints, TensorBoard events and videos."""
