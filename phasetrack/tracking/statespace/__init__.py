"""A self-tuning Kalman smoother for one slowly varying quantity, such as a phase or an amplitude."""
