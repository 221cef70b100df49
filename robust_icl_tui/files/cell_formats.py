"""The text that Excel shows for a cell's value and number format."""

import calendar
import datetime as dt
import re
from decimal import ROUND_HALF_UP, Decimal

# Excel shows these in the order of the reader's own region, which the file does not record.
_REGIONAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^]]*]|AM/PM|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_NUMBER = re.compile(r"(?P<whole>[#,]*0+)(?:\.(?P<decimals>0+))?(?P<percent>%?)")
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F]|FFF[EF])_", re.IGNORECASE)


def shown(value: object, number_format: str | None) -> str:
    pattern = (number_format or "General").split(";")[0]
    match value:
        case None:
            return ""
        case str():
            return _ESCAPED_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, pattern)
        case dt.datetime():
            return _moment(value, pattern)
        case dt.date():
            return _moment(dt.datetime.combine(value, dt.time()), pattern)
        case dt.time():
            return _moment(dt.datetime.combine(dt.date(1900, 1, 1), value), pattern)
    return str(value)


def _literal(token: str) -> str:
    """What a token that is no placeholder shows: nothing, for colours, regions and padding."""
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _number(value: float, pattern: str) -> str:
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits
    if (parts := _NUMBER.fullmatch(pattern)) and abs(exact) < 10**15:
        places = min(len(parts["decimals"] or ""), 10)
        scaled = exact * 100 if parts["percent"] else exact
        rounded = scaled.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
        length = parts["whole"].count("0") + (places + 1 if places else 0) + (exact < 0)
        return f"{rounded:0{length}{',' if ',' in pattern else ''}f}{parts['percent']}"
    tokens = _TOKEN.findall(pattern)
    digits = f"{exact:f}"
    is_code = not set(tokens) & set(".,#?%Ee")  # such as 000-00-0000 or "MRN"000000
    if is_code and digits.isdigit() and len(digits) <= tokens.count("0"):
        padded = iter(digits.zfill(tokens.count("0")))
        return "".join(next(padded) if token == "0" else _literal(token) for token in tokens)
    return digits


def _moment(moment: dt.datetime, pattern: str) -> str:
    if pattern == "General":
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    tokens = _TOKEN.findall(_REGIONAL.get(pattern, pattern))
    codes = [token.lower() for token in tokens]
    hour = (moment.hour - 1) % 12 + 1 if "am/pm" in codes else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "s": moment.second}
    words = {
        "yy": f"{moment:%y}",
        "yyyy": str(moment.year),
        "mmm": calendar.month_abbr[moment.month],
        "mmmm": calendar.month_name[moment.month],
        "ddd": calendar.day_abbr[moment.weekday()],
        "dddd": calendar.day_name[moment.weekday()],
        "am/pm": "AM" if moment.hour < 12 else "PM",
    }
    pieces = []
    for index, (token, code) in enumerate(zip(tokens, codes, strict=True)):
        if code in words:
            pieces.append(words[code])
        elif code[0] in numbers:
            is_minute = code[0] == "m" and ":" in codes[max(index - 1, 0) : index + 2]
            pieces.append(str(moment.minute if is_minute else numbers[code[0]]).zfill(len(code)))
        else:
            pieces.append(_literal(token))
    return "".join(pieces)
