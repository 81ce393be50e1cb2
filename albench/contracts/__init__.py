"""What the harness and its plugins promise each other."""
