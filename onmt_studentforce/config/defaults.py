"""The defaults of `publish` and `serve`, which the parser names without importing either."""

MIN_CONFIDENCE = 0.9  # that a guess needs for the spell checker and the word list
LOCAL_HOST, PORT = "127.0.0.1", 8710
