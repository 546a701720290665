"""mR²AG, and the parts that only it uses."""
