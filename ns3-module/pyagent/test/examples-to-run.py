"""For ns-3's test.py: each example, whether to run it, and whether to run it under valgrind."""

cpp_examples = [("pyagent-example", "True", "True")]
python_examples: list[tuple[str, str]] = []
