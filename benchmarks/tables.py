"""Markdown tables, printed a row at a time, and the times in them."""

import timeit


def best_time(call, repeat=5):
    return min(timeit.repeat(call, number=1, repeat=repeat))


def header(*names):
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
