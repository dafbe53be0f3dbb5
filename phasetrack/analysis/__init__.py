"""What is computed from tracks: errors, synchrony, unmixing and exports."""
