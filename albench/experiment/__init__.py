"""The protocol: what runs a comparison holds, and what happens in one run."""
