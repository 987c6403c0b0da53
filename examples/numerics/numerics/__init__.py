"""A Bellmark plugin from another field: numerical methods and simulation."""
