"""Times and frequencies in the units that a user reads. Results and settings stay in the recording's own."""
