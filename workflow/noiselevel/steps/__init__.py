"""Files in, files out: the only code that rules call.

Each step is a module with `run(inputs, outputs, **arguments)`.
"""
