"""Learning genres and mood from few labels. Arrays in, arrays out."""
