"""The recorders. They run inside other people's programs, so they load neither NumPy nor Click."""
