"""albench's built-in plugins. Use the components through their specs: only `kernels` is public."""
