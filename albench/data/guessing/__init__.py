"""What a file does not declare: its header, the type of each column, and which holds the labels."""
