"""The link to Label Studio: albench sends it tasks, and asks it for their annotations."""
