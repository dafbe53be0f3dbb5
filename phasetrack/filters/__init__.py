"""Textbook Kalman, particle, grid and MCMC filters, and the test systems that the lessons run them on."""
