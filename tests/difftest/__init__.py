"""The differential tester. `command` is the entry point, and `generated`, `csmith` and `alias` are its three modes."""
