"""The first release's rule. It is frozen: version 1 calibrations were fitted to exactly this."""
