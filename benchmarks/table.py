"""Markdown tables, printed a row at a time."""


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(*titles):
    row(*titles)
    print("|---" * len(titles) + "|")
