"""The embedded DSL: typed Python, read from its source, as a second front end to the one checker.

Importing this loads none of the compiler. A function is translated when it is first called.
"""
