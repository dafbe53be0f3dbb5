"""Results as files: tables, and a script that computes them again."""
