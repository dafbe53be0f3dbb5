"""General Kalman, particle and MCMC filters, behind the lessons."""
