"""What can be said: names, formulas, probability terms and claims. Nothing here decides anything."""
