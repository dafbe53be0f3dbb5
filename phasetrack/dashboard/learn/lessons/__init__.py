"""One module for each lesson; `course` finds them."""
