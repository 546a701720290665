"""What is drawn on a form: boxes and their ticks, rings, signatures and lines through words."""
