"""A workbook's or a Parquet file's value as text, never rounded to what its format would show."""

import datetime as dt
import re
from decimal import Decimal

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^]]*]|.')


def as_text(value: object, number_format: str | None = None) -> str:
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return str(value).upper()
        case int() | float() | Decimal():
            return _number(value, _tokens(number_format))
        case dt.datetime() if value.time() != dt.time() or value.tzinfo:
            return value.isoformat(" ", "seconds")
        # Excel stores a typed "March 2025" as the first of the month, and shows no day.
        case dt.date() if value.day == 1 and _shows_only_months(number_format):
            return value.isoformat()[:7]
        case dt.date():
            return value.isoformat()[:10]
        case dt.time():
            return value.isoformat("seconds")
        case dt.timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _tokens(number_format: str | None) -> list[str]:
    return _TOKEN.findall((number_format or "").split(";")[0])


def _shows_only_months(number_format: str | None) -> bool:
    return {token.lower() for token in _tokens(number_format)} & set("ymd") == set("ym")


def _number(value: float | Decimal, tokens: list[str]) -> str:
    exact = Decimal(f"{value:.15g}" if isinstance(value, float) else value)  # as Excel keeps it
    digits = f"{exact.scaleb(2) if '%' in tokens else exact:f}"
    digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
    if "%" in tokens:
        return f"{digits}%"
    # A format such as 000-00-0000 or "MRN"000000 is part of an id.
    is_code = tokens.count("0") > 1 and not set(tokens) & set(".,#?Ee")
    if is_code and digits.isdigit() and len(digits) <= tokens.count("0"):
        padded = iter(digits.zfill(tokens.count("0")))
        return "".join(next(padded) if token == "0" else _literal(token) for token in tokens)
    return digits


def _literal(token: str) -> str:
    """What a token that is no placeholder shows: nothing, for colours, regions and padding."""
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
