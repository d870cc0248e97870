"""The Environment contract, and the compiled games and Gymnasium behind it."""
