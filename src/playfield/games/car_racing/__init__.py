"""Car racing: Gymnasium's CarRacing-v3, compiled."""
