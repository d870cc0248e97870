"""`playfield check GAME`: play a game in several ways, and say what it is and what is wrong with it."""
