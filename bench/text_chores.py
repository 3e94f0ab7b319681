"""Thirty text chores for `synth`. A model wrote them, before the search was tuned.

Each draws one row: its inputs, and then its target. The first four rows that are drawn are the
examples, whatever they happen to show.
"""

import calendar
from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random

Row = tuple[str, ...]
CHORES: dict[str, Callable[[Random], Row]] = {}

WORDS = (
    "alder ash aspen beech birch cedar cherry chestnut cypress elm fir hawthorn hazel juniper "
    "larch lime magnolia maple oak olive pine poplar rowan spruce sycamore walnut willow yew"
)


def chore(draw: Callable[[Random], Row]) -> Callable[[Random], Row]:
    CHORES[draw.__name__.replace("_", "-")] = draw
    return draw


def rows(name: str, count: int) -> list[Row]:
    choice = Random(name)
    return [CHORES[name](choice) for _ in range(count)]


def word(choice: Random) -> str:
    return choice.choice(WORDS.split())


def moment(choice: Random) -> datetime:
    return datetime(1985, 1, 1) + timedelta(seconds=choice.randrange(45 * 365 * 86400))


def amount(choice: Random, most_digits: int) -> int:
    return choice.randrange(1, 10 ** choice.randint(1, most_digits))


def address(choice: Random) -> tuple[str, str, str, str, str]:
    """The number, street, town, region and postcode."""
    street = " ".join(word(choice).title() for _ in range(choice.randint(1, 2)))
    street += choice.choice([" Street", " Road", " Lane", " Avenue"])
    town = choice.choice(["", "", "North ", "Old "]) + word(choice).title() + " Town"
    region = "".join(choice.choices("QXZJ", k=2))
    return str(amount(choice, 4)), street, town, region, f"{choice.randrange(10**5):05}"


def address_line(parts: tuple[str, str, str, str, str]) -> str:
    return "{} {}, {}, {} {}".format(*parts)


def host(choice: Random) -> str:
    prefix = choice.choice(["", word(choice) + "."])
    return prefix + "example." + choice.choice(["com", "org", "net"])


def path(choice: Random) -> tuple[list[str], str, str]:
    """The folders, the stem and the extension."""
    folders = [word(choice) for _ in range(choice.randint(1, 4))]
    stem = word(choice) + choice.choice(["", f"_{amount(choice, 3)}", "-" + word(choice)])
    return folders, stem, choice.choice(["txt", "csv", "jpeg", "py", "h"])


def request(choice: Random) -> tuple[str, str, str, str, str]:
    """A web server's log line, with its client, method, path and status."""
    client, method = f"192.0.2.{choice.randrange(256)}", choice.choice(["GET", "POST", "DELETE"])
    page, status = "/" + "/".join(path(choice)[0]), choice.choice(["200", "301", "404", "500"])
    line = f'{client} - - [{moment(choice):%d/%m/%Y:%H:%M:%S} +0000] "{method} {page} HTTP/1.1"'
    return f"{line} {status} {amount(choice, 5)}", client, method, page, status


@chore
def date_to_iso(choice: Random) -> Row:
    day = moment(choice)
    return f"{day.month}/{day.day}/{day.year}", f"{day:%Y-%m-%d}"


@chore
def date_from_digits(choice: Random) -> Row:
    day = moment(choice)
    return f"{day:%Y%m%d}", f"{day:%d.%m.%Y}"


@chore
def date_in_words(choice: Random) -> Row:
    day = moment(choice)
    return f"{day:%Y-%m-%d}", f"{day.day} {calendar.month_name[day.month]} {day.year}"


@chore
def date_from_words(choice: Random) -> Row:
    day = moment(choice)
    return f"{calendar.month_abbr[day.month]} {day.day}, {day.year}", f"{day:%d/%m/%y}"


@chore
def date_quarter(choice: Random) -> Row:
    day = moment(choice)
    return f"{day:%Y-%m-%d}", f"Q{(day.month + 2) // 3} {day.year}"


@chore
def time_of_stamp(choice: Random) -> Row:
    time = moment(choice)
    return f"{time:%Y-%m-%dT%H:%M:%SZ}", f"{time:%H:%M}"


@chore
def time_in_minutes(choice: Random) -> Row:
    time = moment(choice)
    return f"{time.hour}:{time:%M}", str(60 * time.hour + time.minute)


@chore
def time_from_units(choice: Random) -> Row:
    time = moment(choice)
    return f"{time.hour}h {time.minute}m {time.second}s", f"{time:%H:%M:%S}"


@chore
def time_on_twelve_hours(choice: Random) -> Row:
    time = moment(choice)
    return f"{time:%H:%M}", f"{(time.hour + 11) % 12 + 1}:{time:%M} {'AP'[time.hour > 11]}M"


@chore
def number_padded(choice: Random) -> Row:
    number = amount(choice, 5)
    return str(number), f"INV-{number:06}"


@chore
def number_from_price(choice: Random) -> Row:
    cents = amount(choice, 7) * 100 + choice.randrange(100)
    return f"${cents // 100:,}.{cents % 100:02}", f"{cents // 100}.{cents % 100:02}"


@chore
def number_with_thousands(choice: Random) -> Row:
    number = amount(choice, 9)
    return str(number), f"{number:,}"


@chore
def number_rounded(choice: Random) -> Row:
    number = amount(choice, 3) * 10**4 + choice.randrange(10**4)
    cents = (number + 50) // 100
    return f"{number // 10**4}.{number % 10**4:04}", f"{cents // 100}.{cents % 100:02}"


@chore
def number_times_quantity(choice: Random) -> Row:
    count, price = choice.randint(1, 30), amount(choice, 3)
    return f"{count} boxes", f"{price} EUR", f"{count * price} EUR"


@chore
def address_town(choice: Random) -> Row:
    parts = address(choice)
    return address_line(parts), parts[2]


@chore
def address_street(choice: Random) -> Row:
    parts = address(choice)
    return address_line(parts), parts[1]


@chore
def address_postcode_first(choice: Random) -> Row:
    parts = address(choice)
    return address_line(parts), f"{parts[4]} {parts[2].upper()} ({parts[3]})"


@chore
def address_number_last(choice: Random) -> Row:
    number, street, town, *_ = address(choice)
    return f"{number} {street}", town, f"{street} {number}, {town}"


@chore
def email_domain(choice: Random) -> Row:
    domain = host(choice)
    return f"{word(choice)}.{word(choice)}@{domain}", domain


@chore
def email_to_name(choice: Random) -> Row:
    first, second = word(choice), word(choice)
    return f"{first}.{second}@{host(choice)}", f"{first.title()} {second.title()}"


@chore
def email_from_columns(choice: Random) -> Row:
    first, second = word(choice), word(choice)
    return first.title(), second.title(), f"{first[0]}{second}@example.com"


@chore
def email_masked(choice: Random) -> Row:
    user, domain = word(choice) + choice.choice(["", str(amount(choice, 2))]), host(choice)
    return f"{word(choice).title()} desk <{user}@{domain}>", f"{user[0]}***@{domain}"


@chore
def path_stem(choice: Random) -> Row:
    folders, stem, extension = path(choice)
    return f"/{'/'.join(folders)}/{stem}.{extension}", stem


@chore
def path_parent(choice: Random) -> Row:
    folders, stem, extension = path(choice)
    return f"/{'/'.join(folders)}/{stem}.{extension}", folders[-1]


@chore
def path_from_windows(choice: Random) -> Row:
    folders, stem, extension = path(choice)
    drive, parts = choice.choice("CDEF"), [*folders, f"{stem}.{extension}"]
    return "\\".join([f"{drive}:", *parts]), "/".join(["/mnt", drive.lower(), *parts])


@chore
def path_of_backup(choice: Random) -> Row:
    folders, stem, extension = path(choice)
    folder = "/".join(folders)
    return f"{folder}/{stem}.{extension}", f"{folder}/old/{stem}.bak"


@chore
def log_status_and_page(choice: Random) -> Row:
    line, _, _, page, status = request(choice)
    return line, f"{status} {page}"


@chore
def log_client_and_method(choice: Random) -> Row:
    line, client, method, *_ = request(choice)
    return line, f"{method.lower()} from {client}"


@chore
def log_level_and_message(choice: Random) -> Row:
    level, time = choice.choice(["INFO", "WARNING", "ERROR", "DEBUG"]), moment(choice)
    message = " ".join(word(choice) for _ in range(choice.randint(1, 5)))
    line = f"{time:%Y-%m-%d %H:%M:%S} [{level}] {word(choice)}: {message}"
    return line, f"{level.title()}: {message}"


@chore
def log_value_of_key(choice: Random) -> Row:
    user = word(choice)
    pairs = [f"user={user}", f"took={amount(choice, 4)}ms", f"job={word(choice)}", "ok=1"]
    choice.shuffle(pairs)
    return " ".join(pairs), user
