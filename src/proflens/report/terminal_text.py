"""Measures, shortens and colours text for a terminal."""

# Red against blue, which people with the common kinds of colour blindness can tell apart.
_CODES = {
    "strong": "1",
    "dim": "2",
    "worse": "1;31",
    "better": "1;34",
    "warning": "33",
    "bar": "36",
}


def paint(text: str, style: str, colour: bool) -> str:
    """`style` is a name, or the parameters of a colour escape."""
    return f"\x1b[{_CODES.get(style, style)}m{text}\x1b[0m" if colour and style and text else text


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shorten(text: str, room: int, keep_end: bool) -> str:
    """Cuts the start, which suits a path, or else the middle, which suits a qualified name."""
    if width_of(text) <= room:
        return text
    kept = min(room - 1, len(text))
    while True:
        head = 0 if keep_end else kept * 2 // 5
        short = f"{text[:head]}…{text[len(text) - kept + head :]}"
        if kept <= 0 or width_of(short) <= room:
            return short
        kept -= 1
