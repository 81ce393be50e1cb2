"""Help for the authors of plugins: the contract's checks, and a package to start from."""
