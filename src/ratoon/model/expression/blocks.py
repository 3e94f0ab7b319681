"""What blocks.h says, in Python. An export takes only the definitions that it needs."""

import re
import unicodedata
from collections.abc import Callable
from itertools import accumulate
from typing import Any

DIGIT, CAPITAL, SMALL, SPACE, POINT, SIGN = 1, 2, 4, 8, 16, 32


def joins(point: str) -> bool:
    ranges = [(0x1160, 0x11FF), (0x200C, 0x200D), (0x1F3FB, 0x1F3FF), (0xE0020, 0xE007F)]
    return unicodedata.category(point)[0] == "M" or any(a <= ord(point) <= b for a, b in ranges)


def characters(text: str) -> list[str]:
    """A character takes in its accents, and an emoji or a flag all its parts."""
    if text.isascii():
        return list(text)
    found = [text[0]]
    for point in text[1:]:
        is_flag = re.fullmatch("[\U0001f1e6-\U0001f1ff]{2}", found[-1] + point)
        if is_flag or joins(point) or (found[-1][-1] == "\u200d" and not point.isascii()):
            found[-1] += point
        else:
            found.append(point)
    return found


def lower(text: str) -> str:
    return "".join(c.lower()[0] for c in text)


def upper(text: str) -> str:
    return "".join(c.upper() if len(c.upper()) == 1 or c == "\xdf" else c for c in text)


def kind_of(point: str) -> int:
    if point.isalpha():
        return CAPITAL if lower(point) != point else SMALL
    if point in " \t\n\v\f\r\xa0\u202f\u3000":
        return SPACE
    return DIGIT if "0" <= point <= "9" else POINT if point == "." else SIGN


def length(text: str) -> int:
    return len(characters(text))


def item(items: list[Any], index: int, otherwise: Any) -> Any:
    return items[index] if -len(items) <= index < len(items) else otherwise


def take(text: str, index: int) -> str:
    return "".join(characters(text)[:index])


def drop(text: str, index: int) -> str:
    return "".join(characters(text)[index:])


def part(text: str, index: int, size: int) -> str:
    return take(drop(text, index), size)


def character_at(text: str, index: int) -> str:
    return item(characters(text), index, "")


def starts_with(text: str, start: str) -> bool:
    return take(text, length(start)) == start


def ends_with(text: str, end: str) -> bool:
    return not end or drop(text, -length(end)) == end


def split(text: str, separator: str) -> list[str]:
    if not separator:
        return [text]
    if text.isascii():
        return text.split(separator)
    whole, sought, found, at = characters(text), characters(separator), [""], 0
    while at < len(whole):
        if whole[at : at + len(sought)] == sought:
            found.append("")
            at += len(sought)
        else:
            found[-1] += whole[at]
            at += 1
    return found


def count(text: str, sought: str) -> int:
    return len(split(text, sought)) - 1


def contains(text: str, sought: str) -> bool:
    return count(text, sought) > 0


def find(text: str, sought: str) -> int:
    return length(split(text, sought)[0]) if contains(text, sought) else -1


def replace(text: str, old: str, substitute: str) -> str:
    return substitute.join(split(text, old))


def field(text: str, separator: str, index: int) -> str:
    return item(split(text, separator), index, "")


def fields_from(text: str, separator: str, index: int) -> str:
    fields = split(text, separator)
    return separator.join(fields[index:]) if index >= -len(fields) else ""


def fields_before(text: str, separator: str, index: int) -> str:
    return separator.join(split(text, separator)[:index])


def spans(text: str, kind: int) -> list[tuple[int, int]]:
    """Where each run of characters of a kind starts and ends."""
    marks = "".join(("x" if kind_of(c[0]) & kind else " ") * len(c) for c in characters(text))
    return [found.span() for found in re.finditer("x+", marks)]


def span(text: str, kind: int, index: int) -> tuple[int, int]:
    return item(spans(text, kind), index, (len(text), len(text)))


def runs(text: str, kind: int) -> list[str]:
    return [text[start:end] for start, end in spans(text, kind)]


def run(text: str, kind: int, index: int) -> str:
    return item(runs(text, kind), index, "")


def before_run(text: str, kind: int, index: int) -> str:
    return text[: span(text, kind, index)[0]]


def through_run(text: str, kind: int, index: int) -> str:
    return text[: span(text, kind, index)[1]]


def from_run(text: str, kind: int, index: int) -> str:
    return text[span(text, kind, index)[0] :]


def after_run(text: str, kind: int, index: int) -> str:
    return text[span(text, kind, index)[1] :]


def keep(text: str, kind: int) -> str:
    return "".join(runs(text, kind))


def discard(text: str, kind: int) -> str:
    return keep(text, ~kind)


def is_all(text: str, kind: int) -> bool:
    return runs(text, kind) == [text]


def only(text: str, wanted: str) -> str:
    return "".join(c for c in characters(text) if contains(wanted, c))


def without(text: str, unwanted: str) -> str:
    return "".join(c for c in characters(text) if not contains(unwanted, c))


def trim(text: str) -> str:
    return text[span(text, ~SPACE, 0)[0] : span(text, ~SPACE, -1)[1]]


def capitalize(text: str) -> str:
    return upper(take(text, 1)) + lower(drop(text, 1))


def title(text: str) -> str:
    for start, end in reversed(spans(text, CAPITAL | SMALL)):
        text = text[:start] + capitalize(text[start:end]) + text[end:]
    return text


def reverse(text: str) -> str:
    return "".join(reversed(characters(text)))


def pad_left(text: str, width: int, filler: str) -> str:
    return filler * (max(width, 0) - length(text)) + text


def pad_right(text: str, width: int, filler: str) -> str:
    return text + filler * (max(width, 0) - length(text))


def look_up(text: str, table: dict[str, str]) -> str:
    return table.get(text, text)


def look_up_number(text: str, table: dict[str, int], otherwise: int) -> int:
    return table.get(text, otherwise)


def thousands(integer: int, mark: str) -> str:
    return f"{integer:,}".replace(",", mark)


def padded(integer: int, width: int) -> str:
    return str(integer).zfill(width)


def number(text: str, index: int) -> int:
    return int(item(re.findall("(?:(?<![0-9A-Za-z])-)?[0-9]+", text), index, "0"))


def rounded(text: str, places: int) -> str:
    """The first number, with so many decimals. Halves go away from zero."""
    found = re.search(r"((?<![0-9A-Za-z])-)?([0-9]+)\.?([0-9]*)", text)
    if not found:
        return ""
    units = (int(found[2] + (found[3] + "0" * 18)[: places + 1]) + 5) // 10
    whole = ("-" if found[1] and units else "") + str(units // 10**places)
    return f"{whole}.{units % 10**places:0{places}}" if places else whole


def month_name(month: int) -> str:
    names = "January February March April May June July August September October November December"
    return names.split()[month - 1] if 1 <= month <= 12 else ""


def month_number(text: str) -> int:
    """Of the first word that is three or more of a month's first letters."""
    for word in runs(text, CAPITAL | SMALL):
        for month in range(1, 13):
            if len(word) >= 3 and word.isascii() and month_name(month).startswith(word.title()):
                return month
    return 0


def code(text: str) -> int:
    return ord(text[0]) if text else 0


def codes(text: str) -> list[int]:
    return [ord(point) for point in text]


def character(point: int) -> str:
    return chr(point) if 0 < point < 0xD800 or 0xE000 <= point <= 0x10FFFF else ""


def digits(integer: int) -> list[int]:
    return [int(figure) for figure in str(abs(integer))]


def running_totals(items: list[int]) -> list[int]:
    return list(accumulate(items))


def place_of_lowest(items: list[int]) -> int:
    return items.index(min(items)) if items else 0


def place_of_highest(items: list[int]) -> int:
    return items.index(max(items)) if items else 0


def fold(items: list[Any], state: Any, step: Callable[[int, Any, Any], Any]) -> Any:
    for index, value in enumerate(items):
        state = step(index, value, state)
    return state


def iterate(first: int, second: int, step: Callable[[int, int], tuple[int, int]]) -> int:
    """Steps until the second number is 0."""
    for _ in range(100_000):
        if second == 0:
            return first
        first, second = step(first, second)
    raise ArithmeticError("the loop does not end")
