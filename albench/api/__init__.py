"""The functions that `albench` exports."""
