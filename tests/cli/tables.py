"""A made-up table with every kind of column."""

import csv
import datetime
import io
import random

from conftest import ratoon

HEADER = ["ID", "Body mass", "Colour", "Seen on", "Site", "Price", "Kind"]


def make_rows(count, seed):
    choice = random.Random(seed)
    rows = []
    for number in range(count):
        mass, colour = choice.uniform(0, 20), choice.choice(["red", "grün", "blue, dark"])
        day = datetime.date(2020, 1, 1) + datetime.timedelta(choice.randrange(900))
        kind = "Wild one" if (mass > 10) != (colour == "red") else "tame"
        price = 3 * mass + 20 * (day.weekday() >= 5) + choice.gauss(0, 1)
        shown = f"{mass:.2f}" if choice.random() > 0.03 else ""
        rows.append([str(number), shown, colour, str(day), "north", f"{price:.2f}", kind])
    return rows


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def write_table(path, rows, header=HEADER):
    path.write_text(csv_text([header, *rows] if header else rows))
    return path


def predict(*args):
    return list(csv.reader(io.StringIO(ratoon("predict", *args).stdout.decode(), newline="")))
