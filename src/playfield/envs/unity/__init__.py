"""Unity's Editor and builds, over ML-Agents' protocol. Python is the server, and each player calls it."""
