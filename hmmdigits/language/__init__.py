"""What may be said and how: grammars, word networks, lexicons and phone questions."""
