"""Each study is a function that returns Markdown for the docs. results.py runs them."""
