"""Runs the decompiler's output as Python, with the meanings that docs/decompiler.md gives."""

import functools
import math
import re
import sys


class View:
    def __init__(self, data, size=1, backwards=False, width=None):
        self.data, self.size, self.backwards, self.width = data, size, backwards, width

    def __len__(self):
        return len(self.data()) // self.size

    def __getitem__(self, index):
        if isinstance(index, tuple):
            index = index[0] * self.width + index[1]
        if not 0 <= index < len(self):
            return 0
        first = self.size * (len(self) - 1 - index if self.backwards else index)
        return int.from_bytes(
            self.data()[first : first + self.size], "little", signed=self.size > 1
        )


def low_bytes(value, size):
    return (value % 256**size).to_bytes(size, "little")


def clamp(value):
    return min(max(value, 0), 255)


def div(a, b):
    return a if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def refuse_overflow(frame, event, argument):
    """The machine's integers wrap around at 64 bits, and Python's do not."""
    if frame.f_code.co_name.startswith("strand_"):
        if any(type(value) is int and abs(value) >> 56 for value in frame.f_locals.values()):
            raise OverflowError
        return refuse_overflow


def run(text, inputs, width=None):
    tallies = [0] * 256
    output = bytearray()
    names = {
        "clamp": clamp,
        "div": div,
        "mod": lambda a, b: a if b == 0 else a - b * div(a, b),
        "avg": lambda a, b: (a + b + 1) // 2,
        "root": lambda a: math.isqrt(max(a, 0)),
        "total": lambda items: functools.reduce(lambda a, b: clamp(a + b), items),
        "byte_sum": lambda items: functools.reduce(lambda a, b: (a + b) % 256, items),
        "argmax": lambda view: max(range(len(view)), key=view.__getitem__, default=0),
        "cells": lambda view, size: View(view.data, size, view.backwards),
        "reverse": lambda view: View(view.data, view.size, not view.backwards),
        "tallies": lambda n: View(lambda: b"".join(low_bytes(t, 4) for t in tallies[:n]), 4),
        "nothing": View(bytes),
    }
    for number, data in enumerate(inputs):
        names[f"x{number or ''}"] = View(lambda data=data: data, width=width)
    exec(text, names)
    for number in re.findall(r"^def strand_(\d+)", text, re.M):
        product, marks = bytearray(), []
        names.update(writers(product, marks, tallies))
        names[f"product_{number}"] = View(lambda product=product: product)
        sys.settrace(refuse_overflow)
        try:
            names[f"strand_{number}"]()
        finally:
            sys.settrace(None)
        output += product if marks else b""
    return bytes(output)


def writers(product, marks, tallies):
    def poke(index, value, size):
        if index >= 0:
            product.extend(bytes(max(0, (index + 1) * size - len(product))))
            product[index * size : (index + 1) * size] = low_bytes(value, size)

    def drop(count):
        del product[-count:]

    def copy(view):
        product.extend(b"".join(low_bytes(view[i], view.size) for i in range(len(view))))

    def vote(value, weights):
        for tally, weight in weights.items():
            tallies[tally % 256] += value * weight

    return {
        "emit": lambda value, size=1: product.extend(low_bytes(value, size)),
        "say": product.extend,
        "say_decimal": lambda value: product.extend(b"%d" % value),
        "output": lambda: marks.append(True),
        **{function.__name__: function for function in [poke, drop, copy, vote]},
    }
