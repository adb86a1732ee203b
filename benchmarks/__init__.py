"""Time Sengi beside its peers, and check that all of them give the same answer."""
